"""The index of fused nodes: search, counts, conflicts and likely duplicates. It follows publishing."""
