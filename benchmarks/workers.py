"""Ingest one source on PostgreSQL with one worker and with two, and show where the processor's time goes."""

import argparse
import sys
import time
from pathlib import Path

import httpx
import psutil

from benchmarks.harness import POSTGRESQL, make_catalogue, scratch_folder, scratch_portal, show


def busy_seconds() -> tuple[float, float]:
    """Of all this machine's cores, and of this benchmark's own processes."""
    times = psutil.cpu_times()
    own = sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))
    return sum(times) - times.idle - times.iowait, own


def ingest(catalogue: Path, workers: int) -> float:
    with scratch_portal(catalogue, postgresql=True, KGPORTAL_WORKERS=str(workers)) as portal:
        portal.run("user", "curator", "--role", "curator", "--no-input")
        headers = {"Authorization": f"Token {portal.run('token', 'curator').output.strip()}"}
        with (
            portal.running("serve", "--port", 0, until=r"running at (http://\S+)/") as address,
            httpx.Client(base_url=f"{address[1]}/api/v1/", headers=headers, timeout=60) as api,
        ):
            while psutil.cpu_percent(1) > 30:  # Until the workers have started.
                pass
            run = api.post("sources/catalogue/runs/").raise_for_status().json()
            while run["status"] == "queued":
                time.sleep(0.05)
                run = api.get(f"runs/{run['id']}/").json()
            start, before = time.perf_counter(), busy_seconds()
            mapped = 0.0
            while run["status"] == "running":
                time.sleep(0.5)
                run = api.get(f"runs/{run['id']}/").json()
                if run["doing"] in ("Starting", "Fetching", "Reading"):
                    mapped = time.perf_counter() - start
            seconds = time.perf_counter() - start
            machine, own = (now - then for now, then in zip(busy_seconds(), before, strict=True))
        portal.check(catalogue)
    show(
        f"Workers: {workers}",
        f"{seconds:7.1f} s",
        f"of which {mapped:.1f} s to map and store; "
        f"processor: kgportal {own:.0f} s, database {machine - own:.0f} s",
    )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000)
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
