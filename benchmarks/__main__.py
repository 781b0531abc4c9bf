"""Run the benchmarks, each in a process of its own. docs/benchmarks.md describes them."""

import argparse
import subprocess
import sys

from benchmarks.harness import POSTGRESQL

BENCHMARKS = [
    ["usable", "--tenfold", "1"],
    ["ingestion"],
    ["million"],
    ["many_runs"],
    ["curating"],
    *([["curating", "--postgresql", "--no-pages"], ["workers"]] if POSTGRESQL else []),
    ["review"],
    ["suggestions.speed"],
    ["linkage.quality"],
    ["linkage.speed"],
    ["linkage.in_portal"],
    ["sheet"],
    ["records_table"],
    ["bulk_edits"],
    ["releases"],
    ["large_vocabulary"],
    ["large_ontology"],
    ["large_table"],
    ["submission"],
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all")
    names = parser.parse_args().names
    if unknown := set(names) - {name for name, *_ in BENCHMARKS}:
        parser.error(f"There is no benchmark {', '.join(unknown)}, or it needs BENCHMARK_DATABASE_URL.")
    failed = []
    for name, *options in BENCHMARKS:
        if name in names or not names:
            print(f"\n## {' '.join([name, *options])}", flush=True)
            if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options]).returncode:
                failed.append(name)
    if failed:
        sys.exit(f"Failed, or missed a target: {', '.join(failed)}.")


main()
