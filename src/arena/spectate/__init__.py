"""Kutyaszorító for spectators: its events, its API and its part of the page."""
