"""The commands of `gamehall`, and what those of `arena` and `poker` have in common with them."""
