"""The life of a run: it is queued, claimed, staged outside the graph, then published in one transaction."""
