"""Ingest a generated catalogue beside other mapping engines, then ingest it again and export it."""

import argparse
from collections import defaultdict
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


def one_round(catalogue: Path, rows: int) -> dict[str, Timing]:
    timings = {}
    if POSTGRESQL:
        with scratch_portal(catalogue, postgresql=True) as portal:
            timings["postgresql"] = portal.run("ingest")
            portal.check(catalogue)
    with scratch_portal(catalogue) as portal:
        portal.run("user", "somebody", "--role", "viewer", "--no-input")
        timings["start"] = portal.run("token", "somebody")
        timings["first"] = portal.run("ingest")
        timings["csv"] = portal.check(catalogue)
        timings["parquet"] = portal.export("parquet")
        timings["unchanged"] = portal.run("ingest")
        make_catalogue(catalogue, rows, "--changed", 0.01)
        timings["changed"] = portal.run("ingest")
        portal.check(catalogue)
        with (catalogue / "sources" / "catalogue.yaml").open("a") as source:
            source.write("enabled: false\n")
        portal.run("load", catalogue)
        timings["idle"] = portal.run("ingest")
    make_catalogue(catalogue, rows)
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3, help="the median counts; OntoWeaver runs once")
    parser.add_argument("--peers", nargs="*", choices=peers.MAPPERS, default=peers.MAPPERS)
    options = parser.parse_args()
    for name in options.peers:
        peers.install(name)
    timings = defaultdict(list)
    with scratch_folder() as folder:
        catalogue = make_catalogue(folder, options.rows)
        for round in range(options.rounds):
            for name, timing in one_round(catalogue, options.rows).items():
                timings[name].append(timing)
            for name in options.peers:
                if not (round and name == "OntoWeaver"):
                    timings[name].append(peers.run(name, catalogue))

    took = {name: middle(each) for name, each in timings.items()}

    def beside(title: str, name: str, other: str, other_title: str) -> None:
        show(title, took[name], f"{took[name].seconds / took[other].seconds:.2f} × {other_title}")

    show(f"First ingestion of {options.rows:,} rows, SQLite", took["first"])
    if POSTGRESQL:
        beside("The same on PostgreSQL", "postgresql", "first", "SQLite")
    for name in options.peers:
        beside(name, name, "first", "kgportal on SQLite")
    beside("Again, 1% of rows changed", "changed", "first", "the first")
    show("Start-up: `ingest` with no source enabled", took["idle"])
    show("The lightest command, `token`", took["start"])
    beside("Again, nothing changed", "unchanged", "idle", "start-up")
    beside("export csv", "csv", "first", "the ingestion")
    beside("export parquet", "parquet", "first", "the ingestion")


if __name__ == "__main__":
    main()
