"""Ingest one source on PostgreSQL with one worker and with two, each on a core of its own."""

import argparse
import os
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import httpx
import numpy as np
import psutil

from benchmarks.harness import POSTGRESQL, make_catalogue, scratch_folder, scratch_portal, show

STAGES = dict.fromkeys(("Reading", "Storing"), "Reading, mapping and storing")
STAGES |= dict.fromkeys(("Counting", "Resolving", "Publishing"), "Counting and publishing")
"""By the first word of what a run says that it is doing."""


def processor_seconds() -> float:
    return sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))


def clocks() -> np.ndarray:
    """The time, the portal's processor seconds, and the machine's idle ones. The rest is the database's."""
    times = psutil.cpu_times()
    own = processor_seconds() + time.process_time()
    return np.array([time.perf_counter(), own, times.idle + getattr(times, "iowait", 0)])


def ingest(catalogue: Path, workers: int) -> float:
    with scratch_portal(catalogue, postgresql=True, KGPORTAL_WORKERS="1") as portal, ExitStack() as stack:
        portal.run("user", "curator", "--role", "curator", "--no-input")
        headers = {"Authorization": f"Token {portal.run('token', 'curator').output.strip()}"}
        web = portal.running("serve", "--port", 0, "--only", "web", until=r"running at (http://\S+)/")
        api = httpx.Client(base_url=f"{stack.enter_context(web)[1]}/api/v1/", headers=headers, timeout=60)
        cores = os.sched_getaffinity(0)
        for core in sorted(cores)[:workers]:
            os.sched_setaffinity(0, {core})  # The worker inherits it.
            stack.enter_context(portal.running("worker", until="starting"))
        os.sched_setaffinity(0, cores)
        before = -1.0
        while (now := processor_seconds()) - before > 0.1:  # Until the workers have started.
            before = now
            time.sleep(1)
        run = api.post("sources/catalogue/runs/").raise_for_status().json()
        stages: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3))
        last = clocks()
        while run["status"] in ("queued", "running"):
            time.sleep(0.5)
            stage = STAGES.get(run["doing"].partition(" ")[0], "Starting and fetching")
            run = api.get(f"runs/{run['id']}/").json()
            stages[stage] += (reading := clocks()) - last
            last = reading
        stack.close()
        portal.check(catalogue)
    started, finished = (datetime.fromisoformat(run[each]) for each in ("started", "finished"))
    show(f"Workers: {workers}", f"{(seconds := (finished - started).total_seconds()):7.1f} s")
    for stage, (wall, own, idle) in stages.items():
        others = wall * len(cores) - own - idle
        show(
            f"  {stage}",
            f"{wall:7.1f} s",
            f"processor: portal {own:.1f}, PostgreSQL {others:.1f}, idle {idle:.1f}",
        )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    if not POSTGRESQL:
        sys.exit("Name a PostgreSQL server in BENCHMARK_DATABASE_URL.")
    with scratch_folder() as folder:
        catalogue = make_catalogue(folder, rows)
        one, two = ingest(catalogue, 1), ingest(catalogue, 2)
    show(
        f"Two workers against one, {rows:,} rows",
        f"{one / two:7.2f} × as fast",
        f"on {psutil.cpu_count()} cores",
    )


if __name__ == "__main__":
    main()
