"""Readers of users' files. Nothing here imports NumPy or Numba."""
