"""What sources' rows state, as immutable Parquet parts. `Run.parts` lists those that a run leaves."""
