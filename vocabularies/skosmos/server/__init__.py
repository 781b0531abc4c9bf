"""Answering as a Skosmos server does, under /rest/v1."""
