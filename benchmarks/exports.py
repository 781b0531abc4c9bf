"""Time and peak memory of each export, beside those of the ingestion that made the graph.

python -m benchmarks.exports PROJECT [FORMAT…]

Each figure is of a whole `kgportal` process, on a portal of its own in a temporary folder.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ingest.exports.registry import FORMATS


def measure(home: Path, *arguments: object) -> str:
    started = time.perf_counter()
    command = [sys.executable, "-m", "kgportal", *map(str, arguments)]
    process = subprocess.Popen(
        command, env=os.environ | {"KGPORTAL_HOME": str(home)}, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"kgportal {arguments[0]} failed.")
    elapsed, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    return f"{elapsed:.1f} s | {cpu:.1f} s | {usage.ru_maxrss / 1024:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("formats", nargs="*", default=list(FORMATS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        home, out = Path(name, "home"), Path(name, "out")
        measure(home, "load", options.project)
        print("| | Time | Processor time | Peak memory | Size |\n|---|---|---|---|---|")
        print(f"| ingest | {measure(home, 'ingest')} | |", flush=True)
        for format in options.formats:
            figures = measure(home, "export", format, out)
            size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
            print(f"| export {format} | {figures} | {size / 1e6:,.0f} MB |", flush=True)
            shutil.rmtree(out)


if __name__ == "__main__":
    main()
