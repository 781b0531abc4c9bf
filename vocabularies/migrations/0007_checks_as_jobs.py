from typing import Any

from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

STATUSES = [
    ("waiting", "waiting for other steps"),
    ("queued", "Queued"),
    ("running", "Running"),
    ("succeeded", "Succeeded"),
    ("skipped", "skipped, since nothing changed"),
    ("failed", "Failed"),
    ("blocked", "not run, since a step before it failed"),
    ("cancelled", "Cancelled"),
]


def set_statuses(apps: Any, schema_editor: BaseDatabaseSchemaEditor) -> None:
    origins = apps.get_model("vocabularies", "Origin").objects
    origins.exclude(finished=None).update(status="succeeded")
    origins.exclude(message="").update(status="failed")
    origins.exclude(state="idle").update(status="queued", message="")
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("vocabularies", "0006_deprecated_index")]

    operations = [
        migrations.AlterModelOptions("origin", {"ordering": ["code"], "verbose_name": "Skosmos check"}),
        migrations.RenameField("origin", "checked_at", "finished"),
        migrations.RenameField("origin", "error", "message"),
        migrations.AlterField(
            "origin",
            "message",
            models.TextField(blank=True, help_text="What it is doing, what it did, or why it failed."),
        ),
        migrations.AddField(
            "origin",
            "status",
            models.CharField(choices=STATUSES, db_index=True, default="skipped", max_length=10),
        ),
        migrations.AddField(
            "origin",
            "attempt",
            models.PositiveSmallIntegerField(default=0, help_text="Only the latest attempt may write."),
        ),
        migrations.AddField("origin", "started", models.DateTimeField(blank=True, null=True)),
        migrations.AddField(
            "origin",
            "worker",
            models.CharField(blank=True, help_text="The host and process that has it.", max_length=300),
        ),
        migrations.RunPython(set_statuses),
        migrations.RemoveField("origin", "state"),
        migrations.RemoveField("origin", "progress"),
    ]
