"""Settings, accounts, the command, and what every other package shares."""
