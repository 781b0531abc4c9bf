"""Editing value tables, and importing and exporting them. `mappings.resolution` applies them."""
