"""Cleaning a vocabulary: its problems, and parents for the concepts that have none."""
