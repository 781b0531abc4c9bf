"""Whether a source reads as fast after many runs as after one. Each run changes ten of its rows."""

import argparse
import csv
import random
from functools import partial

from django.test import Client

from benchmarks.harness import make_catalogue, scratch_folder, show
from benchmarks.in_process import get, measure, signed_in


def read(client: Client, rows: int) -> None:
    from ingest.graph.index.upkeep import catch_up
    from ingest.store.reading import Store

    catch_up()
    pages = [partial(get, client, f"/records/record/?id=item:{row}") for row in range(0, rows, rows // 40)]
    pages[0]()
    measure("  A record's page", *pages)
    measure("  All statements", *[lambda: Store.live().stated()] * 20)
    show("  Stored", f"{len(Store.live().parts)} parts, {Store.live().size('rows'):,} rows")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=1000)
    options, chance = parser.parse_args(), random.Random(0)
    with scratch_folder() as folder, signed_in() as client:
        from ingest.models import Source
        from ingest.runs.execution import run_here
        from projects.folders.load import load_project

        load_project(make_catalogue(folder, options.rows))
        with (file := folder / "catalogue.csv").open(newline="") as text:
            header, *rows = csv.reader(text)
        for number in range(1, options.runs + 1):
            assert run_here(Source.objects.get()).status == "succeeded"
            if number in (1, options.runs):
                print(f"After run {number:,}:")
                read(client, options.rows)
            for row in chance.sample(rows, 10):
                row[header.index("title")] = f"Edition {number}"
            with file.open("w", newline="") as text:
                csv.writer(text).writerows([header, *rows])


if __name__ == "__main__":
    main()
