"""Time reading the fused graph, building its index, searching, and the pages of records.

    python -m benchmarks.records [ROWS] [--postgresql]

Each figure is given by the clock and as this process's CPU time, which a busy machine distorts less.
"""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from urllib.parse import urlencode

import django

from benchmarks.harness import make_catalogue, scratch_folder, scratch_portal, show


def measure(title: str, work: Callable[[], object], times: int = 1) -> None:
    clock, cpu = [], []
    for _ in range(times):
        started = time.perf_counter(), time.process_time()
        result = work()
        clock.append(time.perf_counter() - started[0])
        cpu.append(time.process_time() - started[1])
    remark = f"{result:,}" if type(result) is int else ""
    show(title, f"{median(clock) * 1000:9,.0f} ms {median(cpu) * 1000:9,.0f} ms CPU", remark)


def run() -> None:
    from django.test import Client

    from ingest.graph.index.upkeep import catch_up
    from ingest.graph.whole import Graph
    from ingest.models.search import Listing
    from ingest.records import deciding
    from ingest.records.searching import Search
    from kgportal.models import User
    from vocabularies.models import Concept

    measure("Stream the nodes", lambda: sum(1 for _ in Graph().nodes()))
    measure("Stream the edges", lambda: sum(1 for _ in Graph().edges()))
    measure("Build the index", catch_up)

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.create_user("reader"), "django.contrib.auth.backends.ModelBackend")

    def page(path: str, **query: object) -> None:
        assert client.get(f"{path}?{urlencode(query)}").status_code == 200

    def search(q: str) -> int:
        found = Search(q)
        assert found[0:50]
        return found.count()

    item, hub = (Listing.objects.filter(type=type).earliest("id") for type in ("Item", "Publisher"))
    concept = Concept.objects.order_by("-uses")[0]
    texts = {"a name": item.name, "the commonest word": "item", "a prefix": item.name[:3]}
    for title, q in texts.items():
        measure(f"Search: {title}", partial(search, q), 5)
        measure("  as a page, with its facets", partial(page, "/records/", q=q), 5)
    measure("Page: all records", partial(page, "/records/"), 5)
    measure("Page: a type and a concept", partial(page, "/records/", type="Item", concept=concept.uri), 5)
    measure("Page: a record", partial(page, "/records/record/", id=item.node), 5)
    measure("Page: a record with many edges", partial(page, "/records/record/", id=hub.node), 5)
    for path in ("/review/conflicts/", "/review/duplicates/", "/graph/"):
        measure(f"Page: {path}", partial(page, path), 5)
    measure("Correct a name", partial(deciding.correct, None, item.node, "name", ["Corrected"]))
    measure("Index that correction", catch_up)


if __name__ == "__main__":
    rows = next((int(argument) for argument in sys.argv[1:] if argument.isdigit()), 1_000_000)
    with (
        scratch_folder() as folder,
        scratch_portal(make_catalogue(folder, rows), "--postgresql" in sys.argv) as portal,
    ):
        show(f"Ingest {rows:,} rows", portal.run("ingest"))
        os.environ |= portal.env | {"DJANGO_SETTINGS_MODULE": "kgportal.settings"}
        django.setup()
        run()
