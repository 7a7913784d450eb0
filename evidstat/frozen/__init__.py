"""The saved model: its file, its scope, the LR that it issues, and the checks on it."""
