"""Reading the fused graph: statements merged into records, and edges with their ends resolved."""
