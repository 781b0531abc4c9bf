"""The table of sources becomes that of datasets, and what only a source has moves to a new one."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

SETTINGS: dict[str, Any] = {
    "priority": models.IntegerField(default=0, help_text="Where single values conflict, the highest wins."),
    "enabled": models.BooleanField(default=True),
    "schedule": models.CharField(blank=True, help_text="A cron line.", max_length=200),
    "fetch": models.JSONField(),
    "read": models.JSONField(blank=True, default=dict),
    "folder": models.TextField(blank=True, editable=False, help_text="What relative paths start from."),
    "trusted": models.BooleanField(
        default=False, editable=False, help_text="Whether `fetch` is as the operator loaded it."
    ),
}
REMOVALS = [migrations.RemoveField("dataset", name) for name in (*SETTINGS, "submitted")]


def create_source(base: Any) -> migrations.CreateModel:
    parent = models.OneToOneField(
        "ingest.dataset",
        django.db.models.deletion.CASCADE,
        auto_created=True,
        parent_link=True,
        primary_key=True,
        serialize=False,
    )
    return migrations.CreateModel("Source", [("dataset_ptr", parent), *SETTINGS.items()], bases=(base,))


def copy_rows(apps: Any, schema_editor: Any) -> None:
    columns = ", ".join(map(schema_editor.quote_name, SETTINGS))
    schema_editor.execute(
        f"INSERT INTO ingest_source (dataset_ptr_id, {columns}) "
        f"SELECT id, {columns} FROM ingest_dataset WHERE NOT submitted"
    )
    apps.get_model("ingest", "Run").objects.filter(submitted=True).update(kind="named_graph")
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    # Those of other apps declare foreign keys to the model under its old name.
    dependencies = [
        ("ingest", "0020_source_rows"),
        ("exchange", "0001_initial"),
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.RemoveConstraint("run", "one_queued_run"),
        migrations.RemoveConstraint("run", "one_running_run"),
        migrations.AlterModelManagers("source", []),
        # In two steps, since `RenameModel` would have SQLite copy every table that refers to this one.
        migrations.AlterModelTable("source", "ingest_dataset"),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Source", "Dataset"),
                migrations.AlterModelTable("dataset", None),
            ]
        ),
        migrations.AlterField(
            "dataset",
            "mapping",
            models.OneToOneField(
                "mappings.mapping", django.db.models.deletion.PROTECT, related_name="dataset"
            ),
        ),
        migrations.AlterField(
            "dataset",
            "published",
            models.ForeignKey(
                "ingest.run",
                django.db.models.deletion.SET_NULL,
                editable=False,
                help_text="The graph shows the dataset as this run left it.",
                null=True,
                related_name="+",
            ),
        ),
        migrations.RenameField("run", "source", "dataset"),
        migrations.RenameField("sourcerow", "source", "dataset"),
        migrations.AddField(
            "run",
            "kind",
            models.CharField(default="source", help_text="A key of `RUN_KINDS`.", max_length=20),
        ),
        # A model cannot inherit from one that has fields of the same names, and the copy needs both.
        migrations.SeparateDatabaseAndState(
            database_operations=[create_source(models.Model), migrations.RunPython(copy_rows), *REMOVALS],
            state_operations=[*REMOVALS, create_source("ingest.dataset")],
        ),
        migrations.RemoveField("run", "submitted"),
        migrations.AddConstraint(
            "run",
            models.UniqueConstraint(
                condition=models.Q(kind="source", status="queued"), fields=["dataset"], name="one_queued_run"
            ),
        ),
        migrations.AddConstraint(
            "run",
            models.UniqueConstraint(
                condition=models.Q(status="running"), fields=["dataset"], name="one_running_run"
            ),
        ),
    ]
