"""Other systems: exports, named graphs, SPARQL, and the SSH Open Marketplace."""
