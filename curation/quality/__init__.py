"""What records lack: completeness over time, dead links, and both as checks and for the provider."""
