from importlib import import_module

from django.apps import AppConfig


class ProjectsConfig(AppConfig):
    name = "projects"

    def ready(self) -> None:
        from kgportal.jobs import kinds as jobs

        jobs.register("projects.step", "projects.pipeline.runs.Steps")
        jobs.register("projects.bronze", "projects.bronze.tables.CleanedTables")
        # Every command loads these, so they import what is heavy only when a signal comes.
        for package in ("bronze", "dashboard", "notices", "schedules"):
            import_module(f"projects.{package}.receivers")
