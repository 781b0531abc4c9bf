"""The pages that an admin can open to visitors."""
