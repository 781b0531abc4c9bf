"""Deleting the files that only old runs need."""
