"""Score files, keys and saved models.

A score file passes through `decoding` (bytes to text), `layout` (delimiter and header), `tables`
(columns of text), `join` (the key), `roles` (which column is what), `numbers` and `labels`, and
comes out of `trials` as `Trials`.
"""
