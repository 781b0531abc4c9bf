"""What a new version of a vocabulary means for rules and candidates."""
