"""A hearing for the columns that were given no role. The way in is `unused.doubts_about_unused`."""
