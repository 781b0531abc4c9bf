"""Checking sources against the schema and against their inputs, without changing the graph."""
