from django.apps import AppConfig


class IngestConfig(AppConfig):
    name = "ingest"

    def ready(self) -> None:
        # Every command loads these, so they import what is heavy only when a signal comes.
        import ingest.graph.receivers
        import ingest.marketplace.receivers
        import ingest.rdf.receivers
        import ingest.records.receivers
        import ingest.runs.receivers  # noqa: F401
