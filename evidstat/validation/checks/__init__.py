"""Checks on a validation's data and figures. Each gives the notices that a reader needs."""
