"""Settings, accounts, the command, and what every other package shares."""

__version__ = "0.1.0"

APPS = ("kgportal", "vocabularies", "mappings", "ingest")
