"""From a path or a data frame to a `Table`. The way in is `source.TableSource`."""
