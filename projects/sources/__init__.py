"""Managing sources: their pages and API, and what a curator may change."""
