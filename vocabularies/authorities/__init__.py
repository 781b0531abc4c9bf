"""Authorities too large to import: a Reconciliation service as a vocabulary."""
