"""Finding the same thing under several ids: duplicates, successors, and the ends that edges miss."""
