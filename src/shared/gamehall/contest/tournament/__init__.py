"""A tournament: its plan, its folder, playing it, and its report."""
