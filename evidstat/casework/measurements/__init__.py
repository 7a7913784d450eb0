"""A model of measurements, and the items of a case as it sees them."""
