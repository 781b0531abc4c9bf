"""Sources, runs, and the graph that they fill."""
