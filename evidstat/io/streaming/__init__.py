"""Trials that are too many for memory, read a part at a time."""
