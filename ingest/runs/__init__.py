"""The life of a run: queued, claimed, staged out of sight, then published at once."""
