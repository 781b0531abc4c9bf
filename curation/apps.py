from django.apps import AppConfig


class CurationConfig(AppConfig):
    name = "curation"

    def ready(self) -> None:
        from mappings.history import kinds

        kinds.register("record", "curation.records.override_changes.NodeOverrideKind")
        kinds.register("merge_value", "curation.records.merge_changes.MergeOverrideKind")
        kinds.register("edge", "curation.records.edge_changes.EdgeOverrideKind")
