"""Rows that are matched by their ids: scores with a key, systems, and long-form tables."""
