"""The Skosmos REST API, v1: serving it, and importing from servers that do."""
