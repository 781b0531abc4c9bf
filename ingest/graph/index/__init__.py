"""The search index of records, with their counts, conflicts and likely duplicates. It is derived data."""
