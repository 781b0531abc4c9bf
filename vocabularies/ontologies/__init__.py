"""Ontologies as vocabularies: OBO, OWL classes and OBO Graph JSON, read into one and the same scheme."""
