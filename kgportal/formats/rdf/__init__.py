"""The RDF parser that sources, vocabularies, ontologies, shapes and submissions share."""
