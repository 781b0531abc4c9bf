from importlib import import_module

from django.apps import AppConfig


class CurationConfig(AppConfig):
    name = "curation"

    def ready(self) -> None:
        from curation.sheet import kinds as sheets
        from kgportal.jobs import kinds as jobs
        from mappings.history import kinds

        sheets.register("queue", "curation.review.sheet.QueueSheet")
        sheets.register("problems", "curation.cleaning.sheets.ProblemSheet")
        sheets.register("parents", "curation.cleaning.sheets.ParentSheet")
        sheets.register("align", "curation.alignment.sheet.AlignmentSheet")
        sheets.register("concepts", "curation.proposed_concepts.sheet.MissingConceptSheet")
        sheets.register("corrections", "curation.edits.sheet.ChangedSourceSheet")
        jobs.register("vocabularies.survey", "curation.cleaning.surveys.Surveys")
        jobs.register("mappings.scoring", "curation.recommendations.upkeep.Scorings")
        kinds.register("distinction", "curation.records.identity.DistinctionKind")
        jobs.register("curation.linkcheck", "curation.quality.links.LinkChecks")
        kinds.register("record", "curation.records.override_changes.NodeOverrideKind")
        kinds.register("merge_value", "curation.records.merge_changes.MergeOverrideKind")
        kinds.register("edge", "curation.records.edge_changes.EdgeOverrideKind")
        kinds.register("match", "curation.alignment.changes.Matches")
        kinds.register("dismissal", "curation.cleaning.dismissals.Dismissals")
        import_module("curation.quality.receivers")
