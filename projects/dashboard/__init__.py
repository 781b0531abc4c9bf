"""The first page: sources, coverage and what awaits review."""
