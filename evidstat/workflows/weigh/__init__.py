"""`weigh`: from a case file to an `Opinion`. Start at `command`."""
