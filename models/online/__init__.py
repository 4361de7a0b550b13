"""Learning from labels: Oza and Russell's two ensembles, and the guard that keeps them honest."""
