"""Sets with known duplicates, and fitting the matcher's weights to them."""
