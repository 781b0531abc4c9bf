"""The graph's schema: reading it, and changing it."""
