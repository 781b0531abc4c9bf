from django.apps import AppConfig
from django.db.models.signals import post_migrate


class MappingsConfig(AppConfig):
    name = "mappings"

    def ready(self) -> None:
        from kgportal.jobs import kinds as jobs
        from mappings.history import kinds
        from mappings.receivers import after_migrating

        post_migrate.connect(after_migrating, sender=self)
        jobs.register("mappings.embedding", "mappings.suggestions.embedding_jobs.EmbeddingJobs")
        kinds.register("concept", "mappings.history.concepts.Concepts")
        kinds.register("rule", "mappings.history.table_entries.TableEntries")
        kinds.register("nomination", "mappings.decisions.nominations.Nominations")
        kinds.register("unused candidate", "mappings.decisions.unused.UnusedCandidates")
        kinds.register("table", "mappings.tables.named_tables.Tables")
        kinds.register("schema", "mappings.schema.edits.SchemaElements")
        kinds.register("project", "mappings.schema.settings.ProjectSettings")
        kinds.register("approval", "mappings.history.proposals.Approval")
        kinds.register("deletion", "mappings.history.deletions.Deletions")
