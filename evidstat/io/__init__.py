"""Files to `Trials`, and safe writing. `reader` runs the steps:

1. `formats` turns a path or a data frame into a `Table`.
2. `layouts` recognises a known layout; `join`, `selection` and `long_form` leave a row a trial.
3. `roles` infers which column is what, and lets the data refute that.
4. `numbers` and `labels` read the values.
"""
