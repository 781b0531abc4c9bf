"""Records that are likely the same thing: finding them, storing them and reviewing them."""
