"""`arena serve`: connections, the lobby, and a task for each match."""
