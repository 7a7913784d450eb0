"""One library call for each command, each a short run of named steps."""
