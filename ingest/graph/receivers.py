from mappings.history import kinds

kinds.register("record", "ingest.graph.history.RecordRulings")
