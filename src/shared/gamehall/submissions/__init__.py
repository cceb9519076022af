"""Finding the bots and their files, and how each is built and run."""
