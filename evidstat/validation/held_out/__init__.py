"""Fitting each method to some trials, and scoring those that it did not see."""
