"""What the portal would do with each waiting value, and how sure it is."""
