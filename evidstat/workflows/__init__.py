"""One library call for each command. Each reads, computes and returns a result object."""
