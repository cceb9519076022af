"""Going through a round with the engine, to show where it was won or lost."""
