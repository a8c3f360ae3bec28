"""Data files, read in batches."""
