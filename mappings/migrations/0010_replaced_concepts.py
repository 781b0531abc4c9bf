"""The values of a deprecated own concept go to what replaces it."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def mark_pending(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """`mappings.resolution.pending_terms` resolves them anew."""
    concepts = apps.get_model("vocabularies", "Concept").objects
    replaced = concepts.filter(deprecated=True, details__has_key="isReplacedBy")
    if replaced.exclude(imported=True, vocabulary__closed=True).exists():
        apps.get_model("mappings", "Term").objects.update(state="pending")
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("mappings", "0009_typographic_keys")]
    operations = [migrations.RunPython(mark_pending, migrations.RunPython.noop)]
