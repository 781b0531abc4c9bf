"""The routes under /api/ that answer as a Marketplace does."""
