"""The plain materials of every summary and figure. Nothing here knows about evidence."""
