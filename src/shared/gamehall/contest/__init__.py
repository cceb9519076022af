"""Matches between programs, for any game: the one way to play them, and the schedules on top."""
