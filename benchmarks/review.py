"""The review workbench in Chromium: from a key to the next item, and a long queue's pages.

    python -m benchmarks.review [--candidates 2000] [--concepts 10000] [--bulk]

Exits with 1 if one decision in twenty leaves the curator waiting 100 ms or more.
"""

import argparse
import csv
import secrets
import shutil
import sys
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import ROOT, latencies, scratch_folder, scratch_portal, show, timed
from benchmarks.suggestions.speed import Labels, turtle

LIMIT_SECONDS = 0.1
DECISIONS = 60
PAUSE_MS = 500
"""Between keys: faster than anybody reads a suggestion."""

PROJECT = """
vocabularies: {topics: {file: topics.ttl}}
types: {Item: {}}
properties: {topic: {vocabularies: [topics]}}
"""
SOURCE = """
fetch: {file: items.csv}
nodes: {item: {type: Item, id: id, properties: {topic: {column: topics, split: "|"}}}}
"""
# Measured in the page, from the key's own time stamp to the frame after the one that shows another item.
STOPWATCH = """() => {
  const showing = () => document.querySelector("#item:not([inert]) article")?.dataset.item;
  window.waits = [];
  addEventListener("keydown", ({ timeStamp }) => {
    const before = showing();
    const stop = () => waits.push((performance.now() - timeStamp) / 1000);
    const look = () => (showing() && showing() !== before ? setTimeout(stop) : requestAnimationFrame(look));
    requestAnimationFrame(look);
  }, true);
}"""


def write_project(folder: Path, candidates: int, concepts: int) -> None:
    labels = Labels(concepts * 2)
    (folder / "sources").mkdir()
    (folder / "project.yaml").write_text(f"name: Review{PROJECT}")
    (folder / "sources" / "items.yaml").write_text(SOURCE)
    (folder / "topics.ttl").write_bytes(turtle(labels, "urn:topic:", concepts, ["en"]))
    values: dict[str, None] = {}
    while len(values) < candidates:
        values[labels.mistyped()] = None
    common = list(values)[:500]
    with (folder / "items.csv").open("w", newline="") as file:
        rows = [(id, f"{value}|{labels.random.choice(common)}") for id, value in enumerate(values)]
        csv.writer(file).writerows([("id", "topics"), *rows])


def keys(page: Page) -> list[float]:
    page.goto("/review/?score=likely")
    page.wait_for_selector("#facets select")
    page.evaluate(STOPWATCH)
    for number in range(DECISIONS):
        page.wait_for_timeout(PAUSE_MS)
        page.keyboard.press("1")
        page.wait_for_function(f"() => waits.length > {number}")
    waits = page.evaluate("waits")
    page.wait_for_timeout(PAUSE_MS)
    saved = page.request.get("/api/v1/decisions/?action=map").json()["count"]
    if saved != DECISIONS:
        sys.exit(f"Only {saved} of {DECISIONS} decisions were saved.")
    return waits


def fetch(page: Page, path: str) -> float:
    start = time.perf_counter()
    if not page.request.get(path, timeout=0).ok:
        sys.exit(f"This failed: {path}")
    return time.perf_counter() - start


def bulk(page: Page) -> None:
    for key, title in (("R", "Rejecting"), ("A", "Approving")):
        page.goto("/review/")
        page.keyboard.press(key)
        page.wait_for_selector("#preview dialog[open] .primary:not([aria-disabled])")
        for press, name, until in (
            ("Enter", f"{title} all", "[data-undo]"),
            ("u", "Undo", ":text('Undone')"),
        ):
            start = time.perf_counter()
            page.keyboard.press(press)
            page.wait_for_selector(f"#toasts {until}", timeout=600_000)
            show(name, f"{time.perf_counter() - start:.1f} s")


def measure(page: Page, options: argparse.Namespace) -> list[float]:
    start = time.perf_counter()
    while "yet to be scored" in page.request.get("/review/").text():
        time.sleep(5)
    show("Scoring and clustering the queue", f"{time.perf_counter() - start:.1f} s")
    waits = keys(page)
    show("From key 1 to the next item", latencies(waits))
    for path in (
        *("/review/", "/review/?source=items&score=strong", "/review/?order=score&q=ba", "/review/facets/"),
        *("/review/preview/?action=reject&filter=", "/api/v1/candidates/"),
    ):
        show(path, latencies([fetch(page, path) for _ in range(5)]))
    if options.bulk:
        bulk(page)
    return waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--candidates", type=int, default=2000)
    parser.add_argument("--concepts", type=int, default=10_000)
    parser.add_argument("--bulk", action="store_true", help="also decide the whole queue, and undo that")
    options = parser.parse_args()
    password = secrets.token_hex()
    account = f"User.objects.create_user('curator', password='{password}', role='curator')"
    with scratch_folder() as folder:
        write_project(folder, options.candidates, options.concepts)
        with scratch_portal(folder) as portal:
            portal.run("ingest")
            timed([sys.executable, ROOT / "manage.py", "shell", "-c", account], portal.env)
            with (
                portal.running("serve", "--port", 0, until=r"http://[\d.]+:\d+") as address,
                sync_playwright() as playwright,
            ):
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(base_url=address[0])
                page.goto("/vocabularies/")
                page.get_by_label("Username").fill("curator")
                page.get_by_label("Password").fill(password)
                with page.expect_navigation():
                    page.keyboard.press("Enter")
                waits = measure(page, options)
    if sorted(waits)[int(len(waits) * 0.95) - 1] >= LIMIT_SECONDS:
        sys.exit(f"More than one decision in twenty took {LIMIT_SECONDS * 1000:.0f} ms or more.")


if __name__ == "__main__":
    main()
