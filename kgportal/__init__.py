"""Settings, accounts, the command, and what every other package shares."""

__version__ = "0.2.0"

APPS = ("kgportal", "vocabularies", "mappings", "ingest", "curation", "exchange", "projects")
