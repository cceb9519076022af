"""The rules, which do no I/O."""
