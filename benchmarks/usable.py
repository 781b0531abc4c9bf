"""From a file until its records can be searched, queried and exported, beside maplib writing a file."""

import argparse
import csv
import sys
from pathlib import Path

from benchmarks import peers
from benchmarks.harness import POSTGRESQL, Timing, make_catalogue, scratch_folder, scratch_portal, show, timed

INDEX = """
import django; django.setup()
from ingest.graph.index import totals, upkeep
upkeep.catch_up()
totals.count_edges()
"""
TWINS = """
fetch: {file: twins.csv}
nodes: {item: {type: Item, id: id, name: title, properties: {year: year}}}
"""


def add_twins(catalogue: Path) -> None:
    """A second source repeats every fourth item under another id, with another year. Titles merge them."""
    project = catalogue / "project.yaml"
    project.write_text(project.read_text().replace("Item: {}", "Item: {merge_on: [name]}"))
    (catalogue / "sources" / "twins.yaml").write_text(TWINS)
    with (catalogue / "catalogue.csv").open() as items, (catalogue / "twins.csv").open("w") as twins:
        twins.write("id,title,year\n")
        twins.writelines(
            f"twin:{n},{row['title']},2000\n" for n, row in enumerate(csv.DictReader(items)) if n % 4 == 0
        )


def megabytes(folder: Path) -> int:
    return sum(each.stat().st_size for each in folder.rglob("*") if each.is_file()) >> 20


def measure(catalogue: Path, *, postgresql: bool = False, sparql: bool = True) -> dict[str, Timing]:
    with scratch_portal(catalogue, postgresql=postgresql) as portal:
        ingested = portal.run("ingest")
        settings = portal.env | {"DJANGO_SETTINGS_MODULE": "kgportal.settings"}
        indexed = timed([sys.executable, "-c", INDEX], settings)
        usable = ingested.seconds + indexed.seconds, max(ingested.megabytes, indexed.megabytes)
        took = {
            "Ingesting": ingested,
            "Until searched, counted, browsable": Timing(*usable, f"{megabytes(portal.home):,} MB on disk"),
            "export csv": portal.check(catalogue),
            "export parquet": portal.export("parquet"),
        }
        if sparql:
            loaded, disk = portal.run("reindex"), megabytes(portal.home / "sparql")
            took["Until SPARQL is current, beyond that"] = loaded._replace(output=f"{disk:,} MB on disk")
    return took


def report(title: str, took: dict[str, Timing], others: dict[str, Timing], other_title: str) -> None:
    print(title)
    for work, timing in took.items():
        remarks = [f"{timing.seconds / others[work].seconds:.2f} × {other_title}"] if work in others else []
        show(f"  {work}", timing, "; ".join(remarks + [timing.output] * timing.output.endswith("on disk")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--no-sparql", action="store_true")
    parser.add_argument("--tenfold", type=int, default=0, help="how often to go on with ten times the rows")
    options = parser.parse_args()
    rows, sparql = options.rows, not options.no_sparql
    with scratch_folder() as folder:
        catalogue = make_catalogue(folder / "first", rows)
        one, peer = measure(catalogue, sparql=sparql), {}
        if not options.no_peer:
            show("maplib", timing := peers.run("maplib", catalogue))
            peer = dict.fromkeys(one, timing)
        report(f"{rows:,} rows, SQLite", one, peer, "maplib")
        if POSTGRESQL:
            report("On PostgreSQL", measure(catalogue, postgresql=True, sparql=False), peer, "maplib")
        add_twins(catalogue)
        report("With a second source and merge_on", measure(catalogue, sparql=sparql), one, "one source")
        for _ in range(options.tenfold):
            tenth, rows = one, rows * 10
            one = measure(make_catalogue(folder / "larger", rows), sparql=False)
            report(f"{rows:,} rows, SQLite", one, tenth, "a tenth")


if __name__ == "__main__":
    main()
