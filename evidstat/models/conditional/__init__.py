"""Logistic calibration whose slopes and offsets follow side information."""
