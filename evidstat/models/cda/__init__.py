"""Compositional discriminant analysis: the estimator, where its flow starts, and how it trains."""
