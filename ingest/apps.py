from importlib import import_module

from django.apps import AppConfig


class IngestConfig(AppConfig):
    name = "ingest"

    def ready(self) -> None:
        from kgportal.jobs import kinds as jobs

        jobs.register("ingest.run", "ingest.runs.execution.Runs")
        jobs.register("ingest.partjob", "ingest.runs.execution.Parts")
        # Every command loads these, so they import what is heavy only when a signal comes.
        import_module("ingest.graph.change_log")
        import_module("ingest.runs.receivers")
