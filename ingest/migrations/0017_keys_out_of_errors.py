from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def mask_keys(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """An error could quote a server that repeated the source's written-out key."""
    from ingest.fetchers.written_keys import find
    from kgportal.outbound.keys import mask
    from kgportal.outbound.secrets import redact

    Source, Run, Step, Notice = (
        apps.get_model("ingest", name) for name in ("Source", "Run", "Step", "Notice")
    )
    keys: dict[str, str] = {}
    for model in (Source, Run):
        for fetch in model._base_manager.values_list("fetch", flat=True).iterator():
            keys |= find(fetch)

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: clean(member) for name, member in value.items()}
        return mask(redact(value, keys)) if isinstance(value, str) else value

    for model, field in ((Run, "error"), (Step, "message"), (Notice, "content")):
        for pk, value in list(model._base_manager.values_list("pk", field)):
            if (cleaned := clean(value)) != value:
                model._base_manager.filter(pk=pk).update(**{field: cleaned})


class Migration(migrations.Migration):
    dependencies = [("ingest", "0016_places_and_merges")]

    operations = [migrations.RunPython(mask_keys, migrations.RunPython.noop)]
