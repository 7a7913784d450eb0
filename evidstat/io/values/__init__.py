"""What the values of a column are: numbers, non-detects, failures, counts and class scores."""
