"""The protocol as lines, and the names in them. Nothing here does I/O."""
