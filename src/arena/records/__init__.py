"""Stored matches, as data and as text."""
