"""What went into a run: its files, their hashes and the libraries' versions."""
