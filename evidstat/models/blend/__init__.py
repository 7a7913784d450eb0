"""The blend: the estimator, how its members are weighed, and matrix scaling, which only it uses."""
