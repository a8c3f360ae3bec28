"""A model as the user names it: finds its file, starts its host and speaks for it here."""
