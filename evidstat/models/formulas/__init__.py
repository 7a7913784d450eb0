"""Fits from a formula, as in R."""
