"""Resolving terms to concepts, and keeping their links and usage counts up to date."""
