"""The bronze layer: a run's records as one cleaned table, made from its landing files when first wanted."""
