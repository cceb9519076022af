"""`arena check`: matches that are arranged to show what is wrong with a bot."""
