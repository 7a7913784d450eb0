"""Tables, plots and pages. They are given finished results, and compute no figure of their own."""
