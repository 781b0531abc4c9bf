"""A served portal at a million records: curators decide while it ingests, then its pages are timed."""

import argparse
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from threading import Event
from urllib.parse import urlencode

import httpx

from benchmarks.catalogue import word
from benchmarks.harness import Portal, latencies, make_catalogue, scratch_folder, scratch_portal, show

CURATORS = 10
PAUSE = (0.5, 1.5)
"""Seconds between two requests of one curator."""
EARLIER_ROWS = 2000
"""They give the curators something to decide."""


class Client:
    def __init__(self, address: str, token: str) -> None:
        self.http = httpx.Client(base_url=address, headers={"Authorization": f"Token {token}"}, timeout=300)

    def get(self, path: str) -> httpx.Response:
        return self.http.get(path).raise_for_status()

    def post(self, path: str, **body: object) -> httpx.Response:
        return self.http.post(f"/api/v1/{path}", json=body).raise_for_status()

    def candidates(self) -> list[str]:
        return [each["uri"] for each in self.get("/api/v1/candidates/").json()["results"]]

    def reject_and_undo(self, uri: str, pause: float = 0) -> list[float]:
        decided = self.post("decisions/", action="reject", candidates=[uri])
        time.sleep(pause)
        undone = self.post(f"decisions/{decided.json()['id']}/undo/")
        return [decided.elapsed.total_seconds(), undone.elapsed.total_seconds()]


@contextmanager
def served(portal: Portal, token: str, *options: str) -> Iterator[Client]:
    with portal.running("serve", "--port", 0, *options, until=r"running at (http://\S+)/") as address:
        yield Client(address[1], token)


def curate(client: Client, uri: str, done: Event) -> list[float]:
    chance, seconds = random.Random(uri), []
    while not done.wait(chance.uniform(*PAUSE)):
        seconds += client.reject_and_undo(uri, chance.uniform(*PAUSE))
    return seconds


def ingest_among_curators(portal: Portal, client: Client) -> int:
    log, largest, done = portal.home / "portal.sqlite3-wal", 0, Event()
    with ThreadPoolExecutor(CURATORS) as pool:
        curators = [pool.submit(curate, client, uri, done) for uri in client.candidates()[:CURATORS]]
        try:
            start, run = time.perf_counter(), client.post("sources/catalogue/runs/").json()
            while run["status"] in ("queued", "running"):
                time.sleep(0.5)
                largest = max(largest, log.stat().st_size if log.exists() else 0)
                run = client.get(f"/api/v1/runs/{run['id']}/").json()
        finally:
            done.set()
        show(f"The ingestion {run['status']}", f"{time.perf_counter() - start:.0f} s")
    seconds = [each for curator in curators for each in curator.result()]
    show(f"{len(seconds):,} decisions and undos meanwhile", latencies(seconds))
    if largest:
        show("SQLite's write-ahead log, at most", f"{largest / 1e6:.0f} MB")
    return run["id"]


def await_index(client: Client) -> None:
    start = time.perf_counter()
    while client.http.get("/api/v1/records/").status_code == 503:
        time.sleep(5)
    show("The search index is ready after", f"{time.perf_counter() - start:.0f} s more")


def time_pages(client: Client, run: int, rows: int, *, previews: bool = True) -> None:
    chance = random.Random(0)
    pages = {
        "Dashboard": lambda: "/",
        "Queue": lambda: "/review/",
        "Search for a word": lambda: f"/records/?q={word(chance.randrange(5000, 200_000))}",
        "The same through the API": lambda: f"/api/v1/records/?q={word(chance.randrange(5000, 200_000))}",
        "Search for a word that every record has": lambda: "/records/?q=item",
        "A record": lambda: f"/records/record/?id=item:{chance.randrange(rows)}",
        "A run": lambda: f"/runs/{run}/",
        "A run's log": lambda: f"/runs/{run}/log/",
        "Preview of a bulk decision on a filter": lambda: preview("q=method"),
        "Preview of a bulk decision on every candidate": lambda: preview(""),
    }
    for title, path in pages.items():
        if "Preview" in title and not previews:
            continue
        seconds = [client.get(path()).elapsed.total_seconds() for _ in range(7 if "Preview" in title else 44)]
        show(title, latencies(seconds[4:]))  # The first requests load templates into each process.
    most_used = client.candidates()[0]
    decisions, undos = zip(*(client.reject_and_undo(most_used) for _ in range(20)), strict=True)
    show("A decision on the most used term", latencies(decisions))
    show("Its undo", latencies(undos))


def preview(filter: str) -> str:
    return f"/review/preview/?{urlencode({'action': 'reject', 'filter': filter})}"


def token_for(portal: Portal) -> str:
    portal.run("user", "curator", "--role", "curator", "--no-input")
    return portal.run("token", "curator").output.strip()


def add_earlier_source(catalogue: Path) -> None:
    """It repeats the catalogue's first rows, so the graph of both is the expected one."""
    with (catalogue / "catalogue.csv").open() as rows:
        (catalogue / "earlier.csv").write_text("".join(islice(rows, EARLIER_ROWS + 1)))
    definition = (catalogue / "sources" / "catalogue.yaml").read_text()
    (catalogue / "sources" / "earlier.yaml").write_text(definition.replace("catalogue.csv", "earlier.csv"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--postgresql", action="store_true")
    parser.add_argument("--new-source", action="store_true", help="the earlier rows are another source's")
    parser.add_argument("--no-pages", action="store_true", help="stop after the ingestion")
    parser.add_argument("--portal", type=Path, help="only time the pages of what `usable --keep` left there")
    options = parser.parse_args()
    if options.portal:
        with served(portal := Portal(options.portal), token_for(portal), "--only", "web") as client:
            time_pages(client, 1, options.rows, previews=False)
        return
    with (
        scratch_folder() as folder,
        scratch_portal(make_catalogue(folder, EARLIER_ROWS), options.postgresql) as portal,
    ):
        if options.new_source:
            add_earlier_source(make_catalogue(folder, options.rows))
            portal.run("load", folder)
            portal.run("ingest", "earlier")
        else:
            portal.run("ingest")
            make_catalogue(folder, options.rows)
        token = token_for(portal)
        with served(portal, token) as client:
            for _ in range(4):
                client.reject_and_undo(client.candidates()[0])
            run = ingest_among_curators(portal, client)
            if not options.no_pages:
                await_index(client)
                print("While the workers build the SPARQL index:")
                time_pages(client, run, options.rows)
        if not options.no_pages:
            with served(portal, token, "--only", "web") as client:
                print("With no worker:")
                time_pages(client, run, options.rows)
        portal.check(folder)


if __name__ == "__main__":
    main()
