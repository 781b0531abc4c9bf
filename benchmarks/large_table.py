"""Time the import, pages, editing and export of a large value table.

    python -m benchmarks.large_table [RULES]

It works in a home folder of its own. With DATABASE_URL set, that database must be empty.
"""

import sys
from functools import partial

from django.test import Client

from benchmarks.in_process import get, measure, signed_in
from benchmarks.large_vocabulary import generate

CONCEPTS = 1000


def run(client: Client, size: int) -> None:
    from kgportal.models import User
    from mappings.history.log import undo
    from mappings.history.table_entries import TableEntry
    from mappings.models import Decision, Table
    from mappings.tables import edits
    from mappings.tables.files import read_table_file
    from vocabularies.actions import create_vocabulary

    vocabulary, _ = create_vocabulary("large", ("large.ttl", generate(CONCEPTS)[1]))
    table = Table.objects.create(name="large")
    user = User.objects.get()
    data = "\n".join(["value,concept", *(f"value {n},c{n % CONCEPTS}" for n in range(size))]).encode()
    measure(
        f"Import {size:,} rules",
        lambda: edits.import_entries(
            user, table, read_table_file("large.csv", data, [vocabulary.pk]).entries, whole=True
        ),
    )
    imported = Decision.objects.get()
    entries = [TableEntry.of(f"new {n}", "key", []) for n in range(5)]
    measure("Add a rule", *(partial(edits.put_entry, user, table, entry, "") for entry in entries))
    pages = {
        "First page": "/tables/large/",
        "Last page": f"/tables/large/?page={size}",
        "Search": "/tables/large/?q=value+777",
        "A page of the API": "/api/v1/tables/large/rules/",
        "History": "/history/",
        "The import in the history": imported.get_absolute_url(),
    }
    for title, address in pages.items():
        measure(title, *[partial(get, client, address)] * 5)
    measure("Export as CSV", partial(get, client, "/tables/large/-/export/"))
    measure("Undo the import", partial(undo, user, imported))


if __name__ == "__main__":
    with signed_in() as client:
        run(client, int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
