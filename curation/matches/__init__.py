"""Checking the values that matched a concept with no rule."""
