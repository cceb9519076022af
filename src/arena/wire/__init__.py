"""The protocol as bytes, for both sides. Nothing here does I/O."""
