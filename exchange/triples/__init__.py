"""The one translation of the graph to RDF, for exports and the triplestore."""
