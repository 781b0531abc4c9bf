"""Aligning two vocabularies: proposing and storing SKOS matches between their concepts."""
