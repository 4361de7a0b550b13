"""Text to hashed TF-IDF features: words (tokens), listed phrases (phrases), rows (vectors)."""

from models.features.reader import Reader, Reading
from models.features.vectors import DIMENSIONS, Features

__all__ = ["DIMENSIONS", "Features", "Reader", "Reading"]
