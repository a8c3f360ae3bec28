"""Mathematics: arrays and callables in, arrays out."""
