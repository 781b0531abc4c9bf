"""Release a catalogue, change 1% of its rows, release again, and compare the two."""

import argparse
import sys
import time

from benchmarks.harness import Timing, make_catalogue, scratch_folder, scratch_portal, show, timed


def release(name: str, formats: list[str]) -> None:
    from django.core.management import call_command

    from publishing.releases import writing

    writing.FORMATS = {each: writing.FORMATS[each] for each in formats or writing.FORMATS}
    call_command("release", name)


def compare() -> None:
    from publishing.models import Release
    from publishing.releases.changes import Changes, Comparison

    latest = Release.objects.succeeded()[0]

    def page() -> object:
        comparison = Comparison(latest)
        comparison.by_property()
        Changes(comparison, "records")[:25]
        return comparison.counts("records")

    def download() -> object:
        return f"{sum(map(len, Comparison(latest).download())) >> 10:,} KB"

    for title, task in (("First page of changes", page), ("Again", page), ("All changes as CSV", download)):
        start, processor = time.perf_counter(), time.process_time()
        result = task()
        spent = f"{time.process_time() - processor:.1f} s of processor"
        show(f"  {title}", f"{time.perf_counter() - start:7.2f} s", f"{spent}; {result}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--csv-only", action="store_true", help="leave out the other formats")
    options = parser.parse_args()

    def apart(title: str, call: str) -> Timing:
        code = f"import django; django.setup(); from benchmarks.releases import *; {call}"
        timing = timed(
            [sys.executable, "-c", code], portal.env | {"DJANGO_SETTINGS_MODULE": "kgportal.settings"}
        )
        show(title, timing, f"{timing.processor:.0f} s of processor")
        print(timing.output, end="", flush=True)
        return timing

    with (
        scratch_folder() as folder,
        scratch_portal(make_catalogue(folder / "catalogue", options.rows)) as portal,
    ):
        for name in ("1", "2"):
            if name == "2":
                make_catalogue(folder / "catalogue", options.rows, "--changed", 0.01)
            portal.run("ingest")
            apart("Indexing", "from ingest.graph.index.upkeep import catch_up; catch_up()")
            apart(f"Release {name}", f"release('{name}', {['csv'] if options.csv_only else []})")
        apart("Comparing", "compare()")


if __name__ == "__main__":
    main()
