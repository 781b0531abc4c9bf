"""A value that a rule sends only to candidates is a candidate, not a match."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Exists, OuterRef


def mark_candidates(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    links = apps.get_model("mappings", "Link").objects.filter(term=OuterRef("pk"))
    ruled = apps.get_model("mappings", "Term").objects.filter(state="mapped", rule__isnull=False)
    ruled.filter(Exists(links), ~Exists(links.exclude(concept__status="candidate"))).update(state="candidate")


class Migration(migrations.Migration):
    dependencies = [("mappings", "0007_renamed_fields")]
    operations = [migrations.RunPython(mark_candidates, migrations.RunPython.noop)]
