"""Files to `Trials`, and safe writing. `reader` runs the steps:

1. `formats` turns a path or a data frame into a `Table`.
2. `assembly` leaves a row for each trial, by way of `reshaping`, `layouts`, `matrix`, `keys` and `selection`.
3. `roles` infers which column is what, and lets the data refute that.
4. `values` and `labels` read the values.
5. `unused_columns` checks whether a column that is left is a score or a source.
"""
