from importlib import import_module

from django.apps import AppConfig


class IngestConfig(AppConfig):
    name = "ingest"

    def ready(self) -> None:
        from mappings.history import kinds

        kinds.register("record", "ingest.graph.history.RecordRulings")
        kinds.register("merge_value", "ingest.graph.merge_rulings.MergeRulings")
        kinds.register("edge", "ingest.graph.edge_rulings.EdgeRulings")
        # Every command loads these, so they import what is heavy only when a signal comes.
        for package in ("marketplace", "rdf", "runs"):
            import_module(f"ingest.{package}.receivers")
