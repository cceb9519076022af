"""EASYPOKER for spectators: its events, its secrets, its API and its part of the page."""
