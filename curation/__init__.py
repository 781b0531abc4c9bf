"""What curators look at and decide: the review queue, automatic matches, and records."""
