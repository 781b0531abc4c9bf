"""SKOS vocabularies: concepts, their import and export, and matching text against them."""
