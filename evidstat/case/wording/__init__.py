"""The laboratory's words, and the propositions and statements that are made from them."""
