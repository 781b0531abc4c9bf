"""From a file until its records can be searched, queried and exported, beside maplib writing a file."""

import argparse
import csv
import shutil
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path

from benchmarks import peers
from benchmarks.harness import (
    POSTGRESQL,
    Timing,
    make_catalogue,
    middle,
    scratch_folder,
    scratch_portal,
    show,
)

Timings = dict[str, Timing]

SPARQL = {
    "sparql": ["Until SPARQL is current, beyond that"],
    "sources": ["The same with the sources' graphs", "--sources"],
}
WORKS = ["ingest", "search", "exports", *SPARQL]
OTHERS = ["maplib", "postgresql", "merges"]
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


def measure(
    catalogue: Path, works: Collection[str], *, postgresql: bool = False, keep: Path | None = None
) -> Timings:
    with scratch_portal(catalogue, postgresql, keep) as portal:
        took = {"Ingesting": (ingested := portal.run("ingest"))}
        if set(works) - {"ingest"}:
            both = ingested, portal.run("reindex", "--search")
            took["Until searched, counted, browsable"] = Timing(
                sum(each.seconds for each in both),
                max(each.megabytes for each in both),
                f"{megabytes(portal.home):,} MB on disk",
                sum(each.processor for each in both),
            )
        checked = portal.check(catalogue)
        if "exports" in works:
            took |= {"export csv": checked, "export parquet": portal.export("parquet")}
        for work, (title, *options) in SPARQL.items():
            if work in works and not postgresql:
                loaded, disk = portal.run("reindex", *options), megabytes(portal.home / "sparql")
                took[title] = loaded._replace(output=f"{disk:,} MB on disk")
    return took


def in_turns(trials: Mapping[str, Callable[[], Timings]], rounds: int) -> dict[str, Timings]:
    """The median of each work in each trial. They take turns, since a machine's speed drifts."""
    taken = [{name: trial() for name, trial in trials.items()} for _ in range(rounds)]
    return {
        name: {work: middle([each[name][work] for each in taken]) for work in works}
        for name, works in taken[0].items()
    }


def report(title: str, took: Timings, others: Timings, other_title: str) -> None:
    print(title)
    for work, timing in took.items():
        remarks = [f"{timing.seconds / others[work].seconds:.2f} × {other_title}"] if work in others else []
        remarks += [f"processor {timing.processor:.1f} s"] + [timing.output] * timing.output.endswith("disk")
        show(f"  {work}", timing, "; ".join(remarks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--only", nargs="+", choices=WORKS, default=WORKS[:-1], help="what to measure")
    parser.add_argument("--beside", nargs="*", choices=OTHERS, default=OTHERS, help="one source on SQLite")
    parser.add_argument("--tenfold", type=int, default=0, help="how often to go on with ten times the rows")
    parser.add_argument("--rounds", type=int, default=3, help="of the first size, whose medians count")
    parser.add_argument(
        "--keep", type=Path, help="a new folder for the largest portal, for `curating --portal`"
    )
    options = parser.parse_args()
    rows, works = options.rows, options.only
    with scratch_folder() as folder:
        catalogue = make_catalogue(folder / "first", rows)
        add_twins(twins := shutil.copytree(catalogue, folder / "twins"))
        trials = {
            "one": partial(measure, catalogue, works),
            "maplib": lambda: {"maplib": peers.run("maplib", catalogue)},
            "postgresql": partial(measure, catalogue, works, postgresql=True),
            "merges": partial(measure, twins, works),
        }
        wanted = {"one", *options.beside} - (set() if POSTGRESQL else {"postgresql"})
        took = in_turns({name: trials[name] for name in trials if name in wanted}, options.rounds)
        one, peer = took["one"], {}
        if timing := took.get("maplib", {}).get("maplib"):
            show("maplib", timing, f"processor {timing.processor:.1f} s")
            peer = dict.fromkeys(one, timing)
        report(f"{rows:,} rows, SQLite", one, peer, "maplib")
        if "postgresql" in took:
            report("On PostgreSQL", took["postgresql"], peer, "maplib")
        if "merges" in took:
            report("With a second source and merge_on", took["merges"], one, "one source")
        for left in reversed(range(options.tenfold)):
            tenth, rows = one, rows * 10
            larger, keep = make_catalogue(folder / "larger", rows), None if left else options.keep
            one = measure(larger, set(works).difference(SPARQL) or {"search"}, keep=keep)
            report(f"{rows:,} rows, SQLite", one, tenth, "a tenth")


if __name__ == "__main__":
    main()
