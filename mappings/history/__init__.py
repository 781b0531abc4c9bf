"""Recording decisions, undoing them, and carrying them between portals."""
