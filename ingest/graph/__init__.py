"""Reading the graph: statements fused into nodes, and edges with their ends found."""
