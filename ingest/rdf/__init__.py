"""Named graphs, submissions, and the SPARQL index."""
