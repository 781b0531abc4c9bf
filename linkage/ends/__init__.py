"""Reviewing the ends that edges name and no record has."""
