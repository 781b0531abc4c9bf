"""SKOS as plain data: reading, checking, writing and matching it, with no database."""
