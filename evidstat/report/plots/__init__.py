"""The figures. `figures` gives the main one of each kind of object."""
