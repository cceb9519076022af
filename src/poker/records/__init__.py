"""What a server keeps in SQLite: writing it, reading it and checking it."""
