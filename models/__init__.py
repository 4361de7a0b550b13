"""Text to probabilities: features, the offline ensemble, online learners and their evaluation."""
