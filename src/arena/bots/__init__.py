"""The built-in bots. `levels` makes them by name."""
