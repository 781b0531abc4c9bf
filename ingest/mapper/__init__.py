"""Applying a mapping to records, column by column. Free of Django."""
