"""A target is "no worse than release 2": that release's figure, times an allowance for noise.

docs/figures.md has the measurements behind each allowance.
"""

RATIO_ALLOWANCE = 1.25  # Runs of the same code have differed so much against their yardstick.
MEMORY_ALLOWANCE = 1.05  # The allocator and SQLite's cache move so much with no leak.
