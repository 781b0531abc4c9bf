"""Defining sources."""
