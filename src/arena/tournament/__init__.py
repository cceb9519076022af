"""Ranking bots: finding them, running them apart from each other, and rating the results."""
