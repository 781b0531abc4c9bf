"""Time a spreadsheet's way out and back in, and many merges in one decision, on a generated vocabulary.

    python -m benchmarks.cleaning [CONCEPTS]

It works in a home folder of its own. With DATABASE_URL set, that database must be empty.
"""

import csv
import io
import sys

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from benchmarks.in_process import measure, signed_in
from benchmarks.large_vocabulary import generate

EDITS = 1500


def run(client: Client, size: int) -> None:
    from mappings.history.log import undo
    from mappings.models import Decision
    from mappings.own_concepts.structure import merge_concepts
    from vocabularies.actions import create_vocabulary

    vocabulary, _ = create_vocabulary("large", ("large.ttl", generate(size)[1]), closed=False)
    files = {}

    def export(ending: str) -> None:
        files[ending] = client.get(f"/api/v1/vocabularies/large/export/?format={ending}").getvalue()

    def send(ending: str, status: int) -> None:
        file = SimpleUploadedFile(f"large.{ending}", files[ending])
        answer = client.post("/api/v1/vocabularies/large/sheet/", {"file": file})
        assert answer.status_code == status, answer.content

    for ending in ("csv", "xlsx"):
        measure(f"Export {size:,} concepts as {ending}", lambda ending=ending: export(ending))
        measure("Import it unedited", lambda ending=ending: send(ending, 200))

    rows = list(csv.DictReader(io.StringIO(files["csv"].decode("utf-8-sig"))))
    for number, row in enumerate(rows[:EDITS]):
        if number % 3:
            row["label (en)"] += " edited"
        else:
            row["replaced by"] = rows[-number - 1]["uri"]
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    files["csv"] = text.getvalue().encode()
    measure(f"Apply {EDITS:,} edited rows, a third of them merges", lambda: send("csv", 201))
    assert vocabulary.concepts.filter(deprecated=True).count() == EDITS // 3
    measure("Merge one more", lambda: merge_concepts(None, [rows[EDITS]["uri"]], rows[EDITS + 1]["uri"]))
    measure("Undo both", lambda: [undo(None, each) for each in Decision.objects.standing()])
    assert not vocabulary.concepts.filter(deprecated=True).exists()


if __name__ == "__main__":
    with signed_in() as client:
        run(client, int(sys.argv[1]) if len(sys.argv) > 1 else 20_000)
