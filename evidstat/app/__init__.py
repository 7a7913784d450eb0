"""The pages of ``evidstat app``: forms in, the library's own calls, results out. It computes nothing."""
