"""What is written to disk: the report folder, the case reports, and CSV."""
