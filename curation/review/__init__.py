"""The queue of values that await a decision."""
