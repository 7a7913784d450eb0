"""Models of ordered classes, and the conformal sets that go with them."""
