"""The schema from an OWL or RDFS ontology."""
