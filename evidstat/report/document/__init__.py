"""Pages, sections and tables as data, and their rendering as text and HTML."""
