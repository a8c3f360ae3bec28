"""Users' model and data files, brought to one form."""
