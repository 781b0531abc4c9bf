"""Hands models over to other apps, and renames others."""

from typing import Any

from django.db import migrations
from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState

# Each comes after those that it refers to.
MOVED = {
    "Posting": "vocabularies",
    **dict.fromkeys(["Export", "Target", "Transfer", "Line", "Delivery"], "exchange"),
    **dict.fromkeys(["SharedKeyword", "SeenRelation", "NamedGraph", "Submission", "TiedLiteral"], "exchange"),
    **dict.fromkeys(["CachedContext", "SparqlState", "Due"], "exchange"),
    **dict.fromkeys(["Bronze", "Draft", "Measurement", "Subscription", "Notice"], "projects"),
    **dict.fromkeys(["PipelineRun", "Step"], "projects"),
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


class CopyToApps(Operation):
    """Declares each model of `MOVED` in its new app. It changes the state only."""

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        # While this cache is filled, each of the many operations that follow renders the models again.
        vars(state).pop("apps", None)
        labels = {f"ingest.{name}".lower(): f"{app}.{name}".lower() for name, app in MOVED.items()}

        def moved(field: Any) -> Any:
            _, _, arguments, options = field.deconstruct()
            if "to" in options:
                options["to"] = labels.get(options["to"], options["to"])
            return type(field)(*arguments, **options)

        for name, app in MOVED.items():
            model = state.models["ingest", name.lower()]
            fields = [(key, moved(field)) for key, field in model.fields.items()]
            options = {key: value for key, value in model.options.items() if key != "db_table"}
            migrations.CreateModel(name, fields, options).state_forwards(app, state)


class Migration(migrations.Migration):
    dependencies = [("ingest", "0018_deleted_graphs")]

    operations = [
        *(migrations.AlterModelTable(name, f"{app}_{name.lower()}") for name, app in MOVED.items()),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                CopyToApps(),
                *(migrations.DeleteModel(name) for name in reversed(MOVED)),
                # These keep their tables, which triggers and raw SQL name.
                *(migrations.AlterModelTable(name, f"ingest_{name.lower()}") for name in RENAMED),
                *(migrations.RenameModel(old, new) for old, new in RENAMED.items()),
            ]
        ),
    ]
