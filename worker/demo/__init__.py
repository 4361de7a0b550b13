"""Invented news, served on loopback for the real scrapers to find."""
