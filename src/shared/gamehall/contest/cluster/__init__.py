"""Playing matches on the workers of a Dask scheduler."""
