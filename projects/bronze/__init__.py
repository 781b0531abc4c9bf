"""The bronze layer: a source's rows as one cleaned table, made from its landing files when first wanted."""
