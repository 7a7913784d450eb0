"""The laboratory's folder: its finished records, its drafts and its own words, as plain files."""
