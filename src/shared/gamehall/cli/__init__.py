"""What the `arena` and `poker` commands have in common."""
