"""Named, permanent states of the graph: their files, their public copies, and what changed between them."""
