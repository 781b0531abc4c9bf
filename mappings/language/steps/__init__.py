"""`steps`: what is done to each text of a value, one after the other."""
