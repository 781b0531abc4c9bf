from django.apps import AppConfig
from django.db.models.signals import post_migrate


class MappingsConfig(AppConfig):
    name = "mappings"

    def ready(self) -> None:
        from kgportal.jobs import kinds as jobs
        from mappings.history import kinds
        from mappings.resolution.pending_terms import resolve_pending
        from mappings.resolution.refresh import on_concepts_changed
        from mappings.schema.builtins import create_builtins
        from mappings.updates.receivers import list_merges, protect_vocabulary
        from vocabularies.signals import concepts_changed, merges_wanted, vocabulary_deleting

        post_migrate.connect(create_builtins, sender=self)
        post_migrate.connect(resolve_pending, sender=self)
        concepts_changed.connect(on_concepts_changed)
        merges_wanted.connect(list_merges)
        vocabulary_deleting.connect(protect_vocabulary)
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
