"""RDF that is submitted as it is, with its provenance."""
