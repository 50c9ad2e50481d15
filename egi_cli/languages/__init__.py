"""Making, splitting and respelling corpora."""
