"""Isola in tournaments, duels, grades and ladders: its side of `gamehall.contest`."""
