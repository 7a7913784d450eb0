"""What each result says: its summary, and the sections and tables of its page."""
