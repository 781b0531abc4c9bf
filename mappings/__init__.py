"""The schema, mappings, value tables, terms and the decisions that curators take on them."""
