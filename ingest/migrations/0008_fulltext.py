from collections.abc import Callable

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

CREATE = {
    "sqlite": [
        """CREATE VIRTUAL TABLE ingest_fulltext USING fts5(
            words, marks, content='ingest_listing', content_rowid='id', tokenize='ascii', detail=none, columnsize=0
        )""",
        """CREATE TRIGGER ingest_listing_inserted AFTER INSERT ON ingest_listing BEGIN
            INSERT INTO ingest_fulltext(rowid, words, marks) VALUES (new.id, new.words, new.marks);
        END""",
        """CREATE TRIGGER ingest_listing_deleted AFTER DELETE ON ingest_listing BEGIN
            INSERT INTO ingest_fulltext(ingest_fulltext, rowid, words, marks)
            VALUES ('delete', old.id, old.words, old.marks);
        END""",
    ],
    "postgresql": [
        """ALTER TABLE ingest_listing ADD COLUMN tokens tsvector GENERATED ALWAYS AS (
            array_to_tsvector(string_to_array(words, ' ') || string_to_array(marks, ' '))
        ) STORED""",
        "CREATE INDEX listing_by_token ON ingest_listing USING gin (tokens)",
    ],
}
DROP = {
    "sqlite": [
        "DROP TRIGGER ingest_listing_inserted",
        "DROP TRIGGER ingest_listing_deleted",
        "DROP TABLE ingest_fulltext",
    ],
    "postgresql": ["ALTER TABLE ingest_listing DROP COLUMN tokens"],
}


def running(statements: dict[str, list[str]]) -> Callable[[Apps, BaseDatabaseSchemaEditor], None]:
    def run(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
        for statement in statements[editor.connection.vendor]:
            editor.execute(statement)

    return run


class Migration(migrations.Migration):
    dependencies = [("ingest", "0007_rulings_and_index")]

    operations = [migrations.RunPython(running(CREATE), running(DROP))]
