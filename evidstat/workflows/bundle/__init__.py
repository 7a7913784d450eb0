"""A bundle is one zip with all that is needed to recompute a case. docs/case-file.md describes it."""
