"""Declaring and editing the graph's schema. `mappings.models.schema` has its models."""
