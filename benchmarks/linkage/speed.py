"""Finding the duplicates among very many people, from a Parquet file to a Parquet file, beside Splink."""

import argparse
import sys
from pathlib import Path

from benchmarks import peers
from benchmarks.harness import Timing, scratch_folder, show, timed

MOST_SECONDS, MOST_MEGABYTES = 300, 2000
WORKS = ["matcher", "splink"]

# Each is a process of its own, so that its peak memory is its own.
WRITE = """
import sys, pyarrow.parquet as pq
from benchmarks.linkage.crowd import crowd
pq.write_table(crowd(int(sys.argv[2])), f"{sys.argv[1]}/people.parquet")
"""
CHANGE = """
import sys, pyarrow.parquet as pq
from benchmarks.linkage.crowd import changed
pq.write_table(changed(pq.read_table(file := f"{sys.argv[1]}/people.parquet"), 0.01), file)
"""
MATCH = """
import sys, pathlib, pyarrow.parquet as pq
from benchmarks.linkage.crowd import records
from linkage.matching import match
folder = pathlib.Path(sys.argv[1])
found = match(records(pq.read_table(folder / "people.parquet")), state=folder / "state")
pq.write_table(found.groups, folder / "groups.parquet")
print(f"{found.compared:,} pairs compared")
"""
SCORE = """
import sys, pyarrow.parquet as pq
from benchmarks.linkage.crowd import score
people, groups = (pq.read_table(f"{sys.argv[1]}/{name}.parquet") for name in ("people", "groups"))
print(f"F1 {score(people, groups).f1:.4f}")
"""


def run(script: str, *arguments: object) -> Timing:
    return timed([sys.executable, "-c", script, *arguments])


def report(title: str, took: Timing, folder: Path) -> Timing:
    remarks = f"processor {took.processor:.1f} s", run(SCORE, folder).output.strip(), took.output.strip()
    show(title, took, "; ".join(filter(None, remarks)))
    return took


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000, help="over a tenth have one name")
    parser.add_argument("--only", nargs="+", choices=WORKS, default=WORKS)
    options = parser.parse_args()
    with scratch_folder() as folder:
        run(WRITE, folder, options.records)
        if "splink" in options.only:
            report("Splink", peers.run("Splink", folder), folder)
        if "matcher" in options.only:
            first = report(f"{options.records:,} records", run(MATCH, folder), folder)
            run(CHANGE, folder)
            again = report("Again, with 1% changed", run(MATCH, folder), folder)
            show("Against the first", f"{again.seconds / first.seconds:7.3f}")
            missed = first.seconds > MOST_SECONDS or first.megabytes > MOST_MEGABYTES
            if options.records == 1_000_000 and (missed or again.seconds > MOST_SECONDS / 10):
                sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
