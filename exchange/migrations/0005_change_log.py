from typing import Any

from django.db import migrations


def move_changes(apps: Any, schema_editor: Any) -> None:
    GraphChange = apps.get_model("ingest", "GraphChange")
    pending = apps.get_model("exchange", "SparqlChange").objects.order_by("id")
    GraphChange.objects.bulk_create(
        (GraphChange(sparql=True, **each) for each in pending.values("kind", "owner", "keys")), batch_size=500
    )


class Migration(migrations.Migration):
    dependencies = [("exchange", "0004_plain_names"), ("ingest", "0024_change_log")]

    operations = [migrations.RunPython(move_changes), migrations.DeleteModel("SparqlChange")]
