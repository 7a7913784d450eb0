"""The blend: the estimator, how its members are weighed, and the member that is its alone."""
