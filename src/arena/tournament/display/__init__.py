"""What people see of a tournament or duel: files, pages and the terminal."""
