"""Editing many records at once, creating records and edges, and corrections whose source has changed."""
