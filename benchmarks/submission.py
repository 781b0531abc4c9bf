"""Time a large submission from request to queryable, against Oxigraph's own bulk load of the same file.

    python -m benchmarks.submission [TRIPLES]

The goal is three times the bulk load into a named graph, at a million triples.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import httpx

from benchmarks.harness import Portal, scratch_folder, show, timed
from kgportal.serving.oxigraph import command

GRAPH = "https://example.org/graphs/benchmark"
TRIPLES_PER_ITEM = 10


def generate(path: Path, items: int) -> None:
    with path.open("w") as file:
        file.write("@prefix : <https://example.org/data/> . @prefix s: <https://schema.org/> .\n")
        for n in range(items):
            file.write(
                f':item{n} a s:Dataset ; s:name "Item number {n}"@en ; s:description "All about item {n}" ; '
                f"s:version {n % 50} ; s:author :person{n % 5000}, :team{n % 700} ; "
                f's:keywords "topic {n % 300}", "method {n % 77}" ; s:isPartOf :item{n // 10} ; '
                f"s:url <https://example.org/pages/{n}> .\n"
            )


def wait_for(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(0.2)


def submit(client: httpx.Client, file: Path, items: int) -> tuple[float, float]:
    """Seconds until the reply, and until the run has succeeded and a query finds the last item."""

    def count(pattern: str) -> int:
        reply = client.get("/sparql", params={"query": f"SELECT (COUNT(*) AS ?n) {{ {pattern} }}"})
        return int(reply.raise_for_status().json()["results"]["bindings"][0]["n"]["value"])

    def ended() -> bool:
        run = client.get(f"/api/v1/runs/{queued['runs'][0]['id']}/").json()
        if run["error"]:
            sys.exit(run["error"])
        return run["status"] == "succeeded"

    client.post("/api/v1/graphs/", json={"iri": GRAPH}).raise_for_status()
    wait_for(lambda: client.get("/api/v1/sparql/status/").json()["state"] == "current")
    start = time.perf_counter()
    with file.open("rb") as body:
        headers = {"Content-Type": "text/turtle"}
        reply = client.post("/api/v1/submissions/", params={"graph": GRAPH}, content=body, headers=headers)
    queued, replied = reply.raise_for_status().json(), time.perf_counter() - start
    wait_for(ended)
    last = count(f"<https://example.org/data/item{items - 1}> ?p ?o")
    queryable = time.perf_counter() - start

    data = '?s ?p ?o FILTER STRSTARTS(STR(?s), "https://example.org/data/")'
    found, each = (last, count(data), count(f"GRAPH <{GRAPH}> {{ {data} }}")), TRIPLES_PER_ITEM + 1
    if found != (each, each * items, each * items):
        sys.exit(f"Wrong result: {found}.")
    return replied, queryable


def main(triples: int) -> None:
    items = triples // TRIPLES_PER_ITEM
    with scratch_folder() as folder:
        file, portal = folder / "data.ttl", Portal(folder)
        generate(file, items)
        show(f"{items * TRIPLES_PER_ITEM:,} triples of Turtle", f"{file.stat().st_size / 1e6:7.0f} MB")
        plain = timed(command("load", f"--location={folder / 'plain'}", f"--file={file}"))
        show("oxigraph load, into the default graph", plain)
        named = timed(command("load", f"--location={folder / 'named'}", f"--file={file}", f"--graph={GRAPH}"))
        show("oxigraph load, into a named graph", named)

        portal.run("user", "benchmark", "--role", "curator", "--no-input")
        headers = {"Authorization": f"Token {portal.run('token', 'benchmark').output.strip()}"}
        with (
            portal.running("serve", "--port", 0, until=r"running at (http://\S+)/") as found,
            httpx.Client(base_url=found[1], headers=headers, timeout=600, trust_env=False) as client,
        ):
            replied, queryable = submit(client, file, items)
    show("kgportal, until the reply", f"{replied:7.2f} s")
    ratios = (
        f"{queryable / named.seconds:.1f} times the named load, {queryable / plain.seconds:.1f} the other"
    )
    show("kgportal, until queryable", f"{queryable:7.2f} s", ratios)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
