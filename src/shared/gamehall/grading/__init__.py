"""From a class of submissions to grades, feedback and a gradebook, for any game."""
