"""Proposing concepts for the records that have none."""
