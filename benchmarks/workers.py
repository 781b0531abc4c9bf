"""Ingest one source on PostgreSQL with one worker and with two, each on a core of its own."""

import argparse
import os
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
import psutil

from benchmarks.harness import (
    POSTGRESQL,
    Portal,
    Timing,
    make_catalogue,
    scratch_folder,
    scratch_portal,
    show,
)

SHARED, ENDING = "Reading, mapping and storing", "Counting and publishing"
STAGES = dict.fromkeys(("Reading", "Storing"), SHARED)
STAGES |= dict.fromkeys(("Counting", "Resolving", "Publishing"), ENDING)
"""By the first word of what a run says that it is doing."""


class Stage(NamedTuple):
    """In seconds."""

    wall: float
    portal: float
    database: float
    idle: float


def processor_seconds() -> float:
    return sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))


def clocks() -> np.ndarray:
    """The time, the portal's processor seconds, and the machine's idle ones. The rest is the database's."""
    times = psutil.cpu_times()
    own = processor_seconds() + time.process_time()
    return np.array([time.perf_counter(), own, times.idle + getattr(times, "iowait", 0)])


def ingest(catalogue: Path, workers: int) -> tuple[float, dict[str, Stage]]:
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
    took = {
        name: Stage(wall, own, wall * len(cores) - own - idle, idle)
        for name, (wall, own, idle) in stages.items()
    }
    for name, each in took.items():
        split = f"portal {each.portal:.1f}, PostgreSQL {each.database:.1f}, idle {each.idle:.1f}"
        show(f"  {name}", f"{each.wall:7.1f} s", f"processor: {split}")
    return seconds, took


def gain_apart(catalogue: Path) -> float:
    """Of a second core, where two portals that share nothing each ingest this catalogue."""

    def seconds(cores: Sequence[int]) -> float:
        with ExitStack() as stack, ThreadPoolExecutor(len(cores)) as pool:
            portals = [stack.enter_context(scratch_portal(catalogue, postgresql=True)) for _ in cores]
            return max(each.seconds for each in pool.map(_ingest_on, cores, portals))

    first, second, *_ = sorted(os.sched_getaffinity(0))
    before, both, after = seconds([first]), seconds([first, second]), seconds([second])
    return (before + after) / both


def _ingest_on(core: int, portal: Portal) -> Timing:
    os.sched_setaffinity(0, {core})  # Of this thread alone, whose child inherits it.
    return portal.run("ingest")


def best_gain(stages: dict[str, Stage]) -> float:
    """Of a second worker on two cores, if sharing cost nothing and the portal's other steps took no time."""
    shared, serial = stages[SHARED], stages[ENDING].database
    return (shared.wall + serial) / ((shared.portal + shared.database) / 2 + serial)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    if not POSTGRESQL:
        sys.exit("Name a PostgreSQL server in BENCHMARK_DATABASE_URL.")
    with scratch_folder() as folder:
        catalogue = make_catalogue(folder, rows)
        (one, stages), (two, _) = ingest(catalogue, 1), ingest(catalogue, 2)
        apart = gain_apart(make_catalogue(folder, rows // 2))
    show(
        f"Two workers against one, {rows:,} rows",
        f"{one / two:7.2f} × as fast",
        f"on {psutil.cpu_count()} cores",
    )
    show("The most that PostgreSQL leaves room for", f"{best_gain(stages):7.2f} × as fast", "on 2 cores")
    show(
        "Two portals that share nothing, half the rows each",
        f"{apart:7.2f} × as fast",
        "as one after the other",
    )


if __name__ == "__main__":
    main()
