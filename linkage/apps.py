from django.apps import AppConfig


class LinkageConfig(AppConfig):
    name = "linkage"

    def ready(self) -> None:
        from curation.sheet import kinds as sheets
        from mappings.history import kinds

        sheets.register("ends", "linkage.ends.sheet.EndSheet")
        kinds.register("end", "linkage.ends.changes.EndOverrideKind")
