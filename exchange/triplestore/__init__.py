"""Keeping Oxigraph's store in step with the database."""
