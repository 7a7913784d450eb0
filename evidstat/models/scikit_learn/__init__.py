"""Where the estimators meet scikit-learn: its checks on rows, its weights, and a scorer."""
