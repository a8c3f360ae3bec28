"""Work that several checks share, computed once a run."""
