"""The analysis of a sample of compositions: regression, its tests, principal components and outliers."""
