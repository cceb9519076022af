"""What every checker has: scenarios, their verdicts, and the report."""
