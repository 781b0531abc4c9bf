"""Keeping the stored graph current, with its counts and conflicts. It is derived data."""
