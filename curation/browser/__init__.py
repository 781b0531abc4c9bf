"""Pictures of the graph: its schema, and a record's neighbourhood."""
