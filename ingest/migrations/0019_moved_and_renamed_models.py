"""The tables in `MOVED` pass to the apps `exchange` and `projects`, whose first migrations declare them."""

from django.db import migrations

MOVED = {
    "Export": "exchange_export",
    "Posting": "exchange_posting",
    "Target": "exchange_target",
    "Transfer": "exchange_transfer",
    "Line": "exchange_line",
    "Delivery": "exchange_delivery",
    "SharedKeyword": "exchange_sharedkeyword",
    "SeenRelation": "exchange_seenrelation",
    "NamedGraph": "exchange_namedgraph",
    "Submission": "exchange_submission",
    "TiedLiteral": "exchange_tiedliteral",
    "CachedContext": "exchange_cachedcontext",
    "SparqlState": "exchange_sparqlstate",
    "Due": "exchange_sparqlchange",
    "Bronze": "projects_bronze",
    "Draft": "projects_draft",
    "Measurement": "projects_measurement",
    "Subscription": "projects_subscription",
    "Notice": "projects_notice",
    "PipelineRun": "projects_pipelinerun",
    "Step": "projects_step",
}
RENAMED = {
    "Record": "SourceRow",
    "Ruling": "NodeOverride",
    "MergeRuling": "MergeOverride",
    "EdgeRuling": "EdgeOverride",
    "Listing": "SearchEntry",
    "Bond": "MergeKey",
    "Lookalike": "DuplicateGroup",
    "Use": "TermUse",
    "Tally": "TermCountChange",
    "Stale": "StaleNode",
}


class Migration(migrations.Migration):
    dependencies = [("ingest", "0018_deleted_graphs")]

    operations = [
        *(migrations.AlterModelTable(name, table) for name, table in MOVED.items()),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                *(migrations.DeleteModel(name) for name in MOVED),
                # These keep their tables, which triggers and raw SQL name.
                *(migrations.AlterModelTable(name, f"ingest_{name.lower()}") for name in RENAMED),
                *(migrations.RenameModel(old, new) for old, new in RENAMED.items()),
            ]
        ),
    ]
