from typing import Any

from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def set_statuses(apps: Any, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A table with neither a file nor an error was waiting for a worker, and stays queued."""
    tables = apps.get_model("projects", "Bronze").objects
    tables.exclude(file="").update(status="succeeded")
    tables.exclude(error="").update(status="failed", message=models.F("error"))
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0002_sources_apart_from_datasets"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="bronze",
            options={"verbose_name": "cleaned table"},
        ),
        migrations.AddField(
            model_name="bronze",
            name="attempt",
            field=models.PositiveSmallIntegerField(default=0, help_text="Only the latest attempt may write."),
        ),
        migrations.AddField(
            model_name="bronze",
            name="finished",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="bronze",
            name="heartbeat",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="bronze",
            name="message",
            field=models.TextField(blank=True, help_text="What it is doing, what it did, or why it failed."),
        ),
        migrations.AddField(
            model_name="bronze",
            name="started",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="bronze",
            name="status",
            field=models.CharField(
                choices=[
                    ("waiting", "waiting for other steps"),
                    ("queued", "Queued"),
                    ("running", "Running"),
                    ("succeeded", "Succeeded"),
                    ("skipped", "skipped, since nothing changed"),
                    ("failed", "Failed"),
                    ("blocked", "not run, since a step before it failed"),
                    ("cancelled", "Cancelled"),
                ],
                db_index=True,
                default="queued",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="bronze",
            name="worker",
            field=models.CharField(blank=True, help_text="The host and process that has it.", max_length=300),
        ),
        migrations.AddField(
            model_name="step",
            name="attempt",
            field=models.PositiveSmallIntegerField(default=0, help_text="Only the latest attempt may write."),
        ),
        migrations.RunPython(set_statuses),
        migrations.RemoveField(model_name="bronze", name="error"),
    ]
