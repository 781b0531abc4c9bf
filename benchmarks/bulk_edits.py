"""Time bulk edits of an eighth of a catalogue's items, and what reads the graph before and after one."""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from django.test import Client

from benchmarks.catalogue import concept_uri
from benchmarks.harness import scratch_folder, show
from benchmarks.in_process import get, signed_in
from benchmarks.records_table import prepare

T = TypeVar("T")

TARGET = 5
FILTER = "min.year=2017"
"""Of a million records, it finds a little over 100,000, spread evenly among the others."""
EDITS: dict[str, dict[str, Any]] = {
    "Add a concept": {"action": "add", "property": "activity", "values": [concept_uri(1999)]},
    "Replace all concepts": {"action": "set", "property": "activity", "values": [concept_uri(1999)]},
    "Replace all numbers": {"action": "set", "property": "year", "values": ["2030"]},
    "Hide": {"action": "hide"},
}


def timed(title: str, action: Callable[[], T]) -> tuple[T, float]:
    start, processor = time.perf_counter(), time.process_time()
    result = action()
    seconds = time.perf_counter() - start
    show(title, f"{seconds:7.2f} s", f"processor {time.process_time() - processor:.2f} s")
    return result, seconds


def post(client: Client, route: str, **body: Any) -> dict[str, Any]:
    response = client.post(f"/api/v1/{route}/", body, "application/json")
    assert response.status_code in (200, 201), response.text
    return response.json()


def read(client: Client, id: str, *addresses: str, export: bool) -> None:
    from exchange.exports import csv_files
    from exchange.exports.context import ExportContext
    from kgportal.snapshots import snapshot

    for address in (f"/records/record/?id={id}", "/history/", *addresses):
        get(client, address)
        timed(f"  {address.partition('?')[0]}", lambda: get(client, address))  # noqa: B023
    if export:
        with scratch_folder() as folder, snapshot():
            timed("  The CSV export", lambda: csv_files.write(folder, ExportContext()))


def measure(client: Client, title: str, edit: dict[str, Any], *, export: bool) -> float:
    from curation.edits.source_changes import outdated
    from ingest.graph.index.upkeep import catch_up

    def ask(**more: Any) -> dict[str, Any]:
        return post(client, "records/edits", filter=FILTER, **edit, **more)

    preview, _ = timed(f"{title}: the preview", lambda: ask(dry_run=True))
    decision, seconds = timed(
        f"  Applying it to {preview['changed']:,}", lambda: ask(seen=preview["version"])
    )
    timed("  The index takes it in", catch_up)
    timed("  Comparing it with the sources", lambda: outdated().count())
    read(client, preview["examples"][0]["id"], f"/history/{decision['id']}/", export=export)
    if ask(dry_run=True)["changed"]:
        sys.exit("The edit left some of its records as they were.")
    timed("  Undoing it", lambda: post(client, f"decisions/{decision['id']}/undo"))
    catch_up()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the portal, or find it again")
    parser.add_argument("--no-export", action="store_true")
    options = parser.parse_args()
    with scratch_folder() as scratch, signed_in(options.keep and options.keep / "home") as client:
        from ingest.models import Source

        if not Source.objects.exists():
            prepare((options.keep or scratch) / "project", options.records)
        show("Records", f"{sum(client.get('/api/v1/records/counts/').json()['types'].values()):,}")
        get(client, f"/records/?{FILTER}")
        read(client, "item:1", export=not options.no_export)
        slowest = max(
            measure(client, title, edit, export=not (place or options.no_export))
            for place, (title, edit) in enumerate(EDITS.items())
        )
    if slowest > TARGET:
        sys.exit(f"Missed the target: each edit in {TARGET} s.")


if __name__ == "__main__":
    main()
