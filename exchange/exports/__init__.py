"""The graph, in the formats that its users load."""
