from importlib import import_module
from typing import Any

from django.db import migrations, models


fulltext = import_module("ingest.migrations.0008_fulltext")


def forget_index(apps: Any, schema_editor: Any) -> None:
    """Without a stamp, it is built anew when it is first needed."""
    apps.get_model("ingest", "IndexState").objects.update(stamp={}, build=None, counts={})
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0026_created_and_checked"),
    ]

    operations = [
        migrations.RunPython(fulltext.running(fulltext.DROP), fulltext.running(fulltext.CREATE)),
        migrations.DeleteModel(
            name="Conflict",
        ),
        migrations.DeleteModel(
            name="DuplicateGroup",
        ),
        migrations.DeleteModel(
            name="SearchEntry",
        ),
        migrations.AddField(
            model_name="indexstate",
            name="edge_segments",
            field=models.JSONField(default=list, help_text="The edges' files."),
        ),
        migrations.AddField(
            model_name="indexstate",
            name="last_key",
            field=models.BigIntegerField(default=0, help_text="The highest that a record was ever given."),
        ),
        migrations.AddField(
            model_name="indexstate",
            name="segments",
            field=models.JSONField(default=list, help_text="The records' files. See ingest.graph.segments."),
        ),
        migrations.AlterField(
            model_name="indexstate",
            name="counts",
            field=models.JSONField(default=dict, help_text="See ingest.graph.stored.Counts."),
        ),
        migrations.RunPython(forget_index, forget_index),
    ]
