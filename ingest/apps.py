from importlib import import_module

from django.apps import AppConfig


class IngestConfig(AppConfig):
    name = "ingest"

    def ready(self) -> None:
        from mappings.history import kinds

        kinds.register("record", "curation.records.override_changes.NodeOverrideKind")
        kinds.register("merge_value", "curation.records.merge_changes.MergeOverrideKind")
        kinds.register("edge", "curation.records.edge_changes.EdgeOverrideKind")
        # Every command loads it, so it imports what is heavy only when a signal comes.
        import_module("ingest.runs.receivers")
