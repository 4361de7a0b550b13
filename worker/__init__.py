"""The daemon that joins scrapers, models and Redis."""
