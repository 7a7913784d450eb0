"""A frozen model: the LRs that it issues, their wording, and its file."""
