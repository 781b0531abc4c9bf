"""The dashboard and a run's pages, served over HTTP, at a million records and about 100,000 candidates."""

import argparse
import time
from http.client import HTTPConnection

from benchmarks.harness import latencies, make_catalogue, scratch_folder, scratch_portal, show

PAGES = {
    "Dashboard": "/",
    "A run": "/runs/1/",
    "Its candidate log": "/runs/1/log/",
    "The log, filtered and most used first": "/runs/1/log/?q=ba&order=used",
    "The records that it added": "/runs/1/changes/",
    "The records that the next run changed": "/runs/2/changes/",
}


def seconds_for(host: str, path: str, token: str) -> float:
    connection, start = HTTPConnection(host), time.perf_counter()
    connection.request("GET", path, headers={"Authorization": f"Token {token}"})
    response = connection.getresponse()
    response.read()
    connection.close()
    if response.status != 200:
        raise SystemExit(f"{path} answered {response.status}.")
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--requests", type=int, default=40)
    options = parser.parse_args()
    with scratch_folder() as folder, scratch_portal(make_catalogue(folder, options.rows)) as portal:
        portal.run("ingest")
        make_catalogue(folder, options.rows, "--changed", 0.01)
        portal.run("ingest")
        portal.run("user", "viewer", "--role", "viewer", "--no-input")
        token = portal.run("token", "viewer").output.strip()
        with portal.running("serve", "--port", 0, until=r"running at http://(\S+)/\n(?s:.*)Ctrl-C") as found:
            for title, path in PAGES.items():
                seconds = [seconds_for(found[1], path, token) for _ in range(options.requests + 4)]
                # The first requests load the templates into each process.
                show(title, latencies(seconds[4:]))


if __name__ == "__main__":
    main()
