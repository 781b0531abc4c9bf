from importlib import import_module

from django.apps import AppConfig


class LinkageConfig(AppConfig):
    name = "linkage"

    def ready(self) -> None:
        from curation.sheet import kinds as sheets
        from kgportal.jobs import kinds as jobs
        from mappings.history import kinds

        sheets.register("ends", "linkage.ends.sheet.EndSheet")
        sheets.register("duplicates", "linkage.duplicates.sheet.DuplicateSheet")
        sheets.register("successors", "linkage.successors.sheet.SuccessorSheet")
        jobs.register("linkage.comparison", "linkage.comparing.Comparisons")
        kinds.register("end", "linkage.ends.changes.EndOverrideKind")
        kinds.register("succession", "linkage.successors.changes.SuccessionKind")
        import_module("linkage.successors.receivers")
