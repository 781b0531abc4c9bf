"""Finding records, tracing their values, and correcting them. To a curator, a record is a fused node."""
