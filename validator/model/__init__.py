"""A model file or object, as a description in plain data and a narrow way to call it."""
