"""`evaluate` and its own steps. Start at `command`."""
