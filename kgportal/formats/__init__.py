"""File formats, read in one way for every part of the portal. Nothing here needs Django."""
