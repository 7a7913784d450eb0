"""Runs of the commands, one at a time and each in a process of its own."""
