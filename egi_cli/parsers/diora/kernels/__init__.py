"""The loops of GloVe and DIORA that Numba compiles."""
