"""The forms that a page or a table is rendered in: terminal text, HTML and CSV."""
