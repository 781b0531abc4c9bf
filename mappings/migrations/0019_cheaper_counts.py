"""On PostgreSQL, make the terms and concepts that a run writes cheaper to write."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def tune(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor != "postgresql":
        return
    # With room in its page, a term's count changes without a new entry in each index.
    editor.execute("ALTER TABLE mappings_term SET (fillfactor = 50)")
    # Django adds these for LIKE, which no query uses on the two columns.
    for table, column in (("mappings_term", "key"), ("vocabularies_concept", "uri")):
        with editor.connection.cursor() as cursor:
            indexes = editor.connection.introspection.get_constraints(cursor, table)
        for name, index in indexes.items():
            if name.endswith("_like") and index["columns"] == [column]:
                editor.execute(f"DROP INDEX {editor.quote_name(name)}")


class Migration(migrations.Migration):
    dependencies = [("mappings", "0018_concept_ends_and_sums")]

    operations = [migrations.RunPython(tune, migrations.RunPython.noop)]
