"""Following a vocabulary at an address or on a Skosmos server, on a schedule."""
