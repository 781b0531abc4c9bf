"""Sending items to a Marketplace, and importing its vocabularies."""
