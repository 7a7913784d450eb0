"""Folds, intervals and comparisons that respect the sources of the trials."""
