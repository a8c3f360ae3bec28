"""Users' tables as typed columns, samples and outcomes. Nothing here knows of a model."""
