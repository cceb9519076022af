"""Who plays whom, and what the results say. Nothing here does I/O."""
