"""The concepts that curators keep in the portal. They are in this app because each edit is a decision."""
