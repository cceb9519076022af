"""Spectators: the feed, the page and the API, on one port. Each game plugs in a `Section`."""
