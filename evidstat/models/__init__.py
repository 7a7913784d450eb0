"""Estimators that turn scores into evidence."""
