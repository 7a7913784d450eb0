"""The model file: everything that writes or reads it. See docs/model-format.md."""
