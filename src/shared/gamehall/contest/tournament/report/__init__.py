"""What a tournament writes for people: two CSV files, and pages that open from disk."""
