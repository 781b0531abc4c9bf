"""The sheet: rows with a proposed action each, which a curator checks and applies as one decision."""
