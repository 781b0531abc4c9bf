"""Ingest one source on PostgreSQL with one worker and with two, each on a core of its own."""

import argparse
import os
import sys
import time
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import httpx
import psutil

from benchmarks.harness import POSTGRESQL, make_catalogue, scratch_folder, scratch_portal, show


def processor_seconds() -> float:
    return sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))


def idle_seconds() -> float:
    times = psutil.cpu_times()
    return times.idle + getattr(times, "iowait", 0)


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
        start, idle = time.perf_counter(), idle_seconds()
        run = api.post("sources/catalogue/runs/").raise_for_status().json()
        while run["status"] in ("queued", "running"):
            time.sleep(1)
            run = api.get(f"runs/{run['id']}/").json()
        used = processor_seconds() - before
        busy = (time.perf_counter() - start) * len(cores) - (idle_seconds() - idle)
        stack.close()
        portal.check(catalogue)
    started, finished = (datetime.fromisoformat(run[each]) for each in ("started", "finished"))
    seconds = (finished - started).total_seconds()
    show(
        f"Workers: {workers}",
        f"{seconds:7.1f} s",
        f"processor {busy:.0f} s, of which the portal's {used:.0f} s",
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
