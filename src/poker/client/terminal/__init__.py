"""`poker play`: a person at the keyboard, or a script in a pipe."""
