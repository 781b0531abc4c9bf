"""The SSH Open Marketplace: answering as one, and pushing to one. See docs/marketplace.md."""
