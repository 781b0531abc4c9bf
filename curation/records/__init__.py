"""Finding records, tracing their values to rows, and correcting, hiding and merging them."""
