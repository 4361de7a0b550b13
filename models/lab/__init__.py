"""The research methods, and all tabular code. They need the `lab` extra."""
