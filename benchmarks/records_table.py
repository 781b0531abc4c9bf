"""Time pages of the table of records, with their facets, and check their counts against the input."""

import argparse
import csv
import random
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import quantiles
from urllib.parse import urlencode

from django.core.management import call_command
from django.test import Client

from benchmarks.catalogue import concept_uri, skewed, word
from benchmarks.harness import latencies, make_catalogue, scratch_folder, show
from benchmarks.in_process import get, signed_in

TARGET = 0.3
PAGES = 20
BRANCHES = 12
"""Each concept gets so many below it, which makes the vocabulary a tree of three levels."""
FACETS = "facet=activity&facet=keyword&facet=year"


def prepare(folder: Path, records: int) -> None:
    """A fifth of the catalogue's records are its authors and publishers."""
    from ingest.graph.index.upkeep import catch_up

    make_catalogue(folder, records * 4 // 5)
    with (folder / "activities.ttl").open("a") as file:
        for number in range(BRANCHES, 2000):
            file.write(f"<{concept_uri(number)}> skos:broader <{concept_uri(number // BRANCHES - 1)}> .\n")
    project = folder / "project.yaml"
    project.write_text(project.read_text().replace("Item: {}", "Item: {required: [year, activity]}"))
    call_command("load", folder, verbosity=0)
    call_command("ingest", verbosity=0)
    catch_up()


def check(client: Client, folder: Path) -> None:
    with (folder / "catalogue.csv").open(newline="") as file:
        years = Counter(row["year"] for row in csv.DictReader(file))
    options = client.get("/api/v1/records/facet/?of=year").json()["options"]
    if {each["value"]: each["count"] for each in options} != years:
        sys.exit("The facet of years differs from the input.")


def timed(title: str, client: Client, *addresses: str) -> float:
    """Gives the 95th percentile."""
    seconds, processor = [], time.process_time()
    for address in addresses:
        start = time.perf_counter()
        get(client, address)
        seconds.append(time.perf_counter() - start)
    used = f"processor {(time.process_time() - processor) / len(seconds) * 1000:,.0f} ms"
    show(title, latencies(seconds) if len(seconds) > 1 else f"{seconds[0]:7.2f} s", used)
    return quantiles(seconds, n=20, method="inclusive")[-1] if len(seconds) > 1 else seconds[0]


def measure(client: Client) -> float:
    from curation.records.decisions import correct
    from ingest.graph.index.upkeep import catch_up

    chance = random.Random(1)

    def year() -> int:
        return chance.randint(1950, 2026)

    views: dict[str, Callable[[], dict[str, object]]] = {
        "Any page of all records": lambda: {"page": chance.randint(1, 1000)},
        "A concept with those below it": lambda: {"is.activity": concept_uri(skewed(chance, 200))},
        "Missing a value, in a range": lambda: {"missing": "activity", "min.year": year()},
        "A range, sorted by number": lambda: {"type": "Item", "max.year": year(), "sort": "-year"},
        "A word": lambda: {"q": word(chance.randrange(5000, 200_000))},
        "A word that most records have": lambda: {"q": "item", "min.year": year()},
    }
    first = f"/records/?{FACETS}"
    timed("The process's first page", client, first)
    timed("The first sorting by a column", client, f"{first}&sort=-year")
    slowest = max(
        timed(title, client, *(f"{first}&{urlencode(view())}" for _ in range(PAGES)))
        for title, view in views.items()
    )
    finds = (f"/records/options/?of=keyword&find={word(chance.randrange(70))}" for _ in range(PAGES))
    timed("Searching a facet", client, *finds)
    timed("The dashboard's completeness", client, *["/dashboard/completeness/"] * 5)
    correct(None, "item:1", "description", [f"Corrected at {time.time()}"])
    catch_up()
    timed("The first page after a record has changed", client, first)
    for ending in ("csv", "xlsx"):
        timed(f"A tenth of the items as {ending.upper()}", client, f"/records/records.{ending}?min.year=2019")
    return slowest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the portal, or find it again")
    options = parser.parse_args()
    with scratch_folder() as scratch, signed_in(options.keep and options.keep / "home") as client:
        from ingest.models import Source

        folder = (options.keep or scratch) / "project"
        if not Source.objects.exists():
            prepare(folder, options.records)
        show("Records", f"{sum(client.get('/api/v1/records/counts/').json()['types'].values()):,}")
        slowest = measure(client)
        check(client, folder)
    if slowest > TARGET:
        sys.exit(f"Missed the target: 95% of each kind of page in {TARGET * 1000:.0f} ms.")


if __name__ == "__main__":
    main()
