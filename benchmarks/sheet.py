"""How long the sheet of recommendations takes to be ready, to show a page, and to apply.

    python -m benchmarks.sheet [--concepts 100000] [--values 5000] [--folder KEEP] [--cold]

Labels are English words at random, so that a value has as many tokens as real ones do.
To keep the set-up short, a label's stored vector is the sum of its words' vectors.
The values are embedded whole, within the measured time, in one process with no worker. That process first
answers one suggestion, which loads the model and the index. With --cold, the sheet waits for those too.
Exits with 1 if a target is missed.
"""

import argparse
import csv
import json
import random
import re
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from statistics import median
from typing import Any

import django
import numpy as np
from django.test import Client

from benchmarks.harness import Portal, scratch_folder, show, timed
from kgportal import EMBEDDING_MODELS
from vocabularies.similarity.model_files import find_model

ADDRESS = "/sheet/queue/"
SUGGESTION = "/api/v1/suggestions/?value=anything"
PROJECT = """
name: Sheet
base_iri: https://example.org/
vocabularies: {topics: {file: topics.csv, closed: true}}
types: {Item: {}}
properties: {topic: {vocabularies: [topics]}}
"""
SOURCE = """
fetch: {file: items.csv}
nodes: {item: {type: Item, id: id, properties: {topic: {column: topics, split: "|"}}}}
"""


class Labels:
    """Labels of one to four of the English model's words, a few of which are very common."""

    def __init__(self) -> None:
        tokenizer = find_model(EMBEDDING_MODELS.split(",")[-1], download=True).tokenizer
        tokens = json.loads(tokenizer.read_bytes())["model"]["vocab"]
        self.words = [token for token in tokens if re.fullmatch("[a-z]{6,}", token)]
        self.weights = list(accumulate(1 / (rank + 5) for rank in range(len(self.words))))
        self.random = random.Random(1)

    def new(self) -> str:
        return " ".join(
            self.random.choices(self.words, cum_weights=self.weights, k=self.random.randint(1, 4))
        )


def write_project(folder: Path, concepts: int, values: int) -> None:
    """Six values in ten are mistyped labels, three are new, and one lists two labels."""
    words, labels, wanted = Labels(), dict[str, None](), dict[str, None]()
    while len(labels) < concepts:
        labels[words.new()] = None
    known = list(labels)
    while len(wanted) < values:
        one, other = words.random.sample(known, 2)
        at, kind = words.random.randrange(1, len(one) - 1), len(wanted) % 10
        value = one[:at] + one[at + 1 :] if kind < 6 else words.new() if kind < 9 else f"{one}; {other}"
        if value not in labels:
            wanted[value] = None
    (folder / "sources").mkdir(parents=True)
    (folder / "project.yaml").write_text(PROJECT)
    (folder / "sources/items.yaml").write_text(SOURCE)
    tables = {
        "topics.csv": [
            ("uri", "label (en)", "broader"),
            *(
                (f"urn:topic:{n}", label, f"urn:topic:{n // 10}" if n else "")
                for n, label in enumerate(known)
            ),
        ],
        "items.csv": [
            ("id", "topics"),
            *((f"item:{n}", f"{value}|{words.random.choice(known)}") for n, value in enumerate(wanted)),
        ],
    }
    for name, rows in tables.items():
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)


def store_vectors() -> None:
    from mappings.suggestions.catalogue import CATALOGUE

    store = CATALOGUE.embeddings.open(download=True)
    if not (labels := store.missing(CATALOGUE.contents()[0].segments)):
        return
    # The start of a word stands for all its forms.
    roots = sorted({word[:5] for label in labels for word in label.split()})
    vector_of = dict(zip(roots, store.encoder.encode(roots), strict=True))

    def summed(texts: list[str]) -> Any:
        sums = np.array([sum(vector_of[word[:5]] for word in text.split()) for text in texts])
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    store.encoder.encode = summed  # type: ignore[assignment,method-assign]
    store.compute(labels)


def measure(values: int, cold: bool) -> list[str]:
    """Gives the targets that were missed."""
    from kgportal.models import User
    from mappings.suggestions import notice

    client, missed = Client(headers={"Host": "localhost"}), []
    user = User.objects.create_user("benchmark", role="curator")
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")

    def step(title: str, limit: float | None, action: Callable[[], Any], times: int = 1) -> Any:
        taken = []
        for _ in range(times):
            start, worked = time.perf_counter(), time.process_time()
            result = action()
            taken.append((time.perf_counter() - start, time.process_time() - worked))
        seconds, cpu = map(median, zip(*taken, strict=True))
        show(
            title,
            f"{seconds:7.2f} s",
            f"{cpu:.2f} s of CPU" + (f"; the target is {limit} s" if limit else ""),
        )
        missed.extend([title] if limit and seconds > limit else [])
        return result

    def ready() -> int:
        while (reply := client.get("/api/v1/recommendations/")).status_code == 503:
            pass
        return reply.json()["count"]

    def post(view: str, **data: str) -> None:
        assert client.post(f"{ADDRESS}{view}/", data, headers={"HX-Request": "true"}).status_code == 200

    def apply(title: str, limit: float | None, **which: str) -> None:
        post("mark", do="tick", **which)
        preview = step("  Its preview", None, lambda: client.get(f"{ADDRESS}preview/").text)
        (version,) = re.findall(r'name="version" value="(\w+)"', preview)
        step(title, limit, lambda: post("apply", version=version))

    if not cold:
        first = step("Loading the model and the index", None, lambda: client.get(SUGGESTION))
        assert first.status_code == 200
    assert step("The sheet is ready", 30, ready) == values
    assert not notice(), notice()
    page = step("A page of it", 0.2, lambda: client.get(ADDRESS, {"page": 3}).text, times=9)
    apply("Applying one page", None, rows=" ".join(re.findall(r'<tr id="(r\w+)"', page)))
    left = step("Learning from that", None, ready)
    assert left < values
    apply(f"Applying the other {left:,}", 5)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    show("Peak memory", f"{megabytes:7,.0f} MB", "the target is 1,500 MB")
    assert ready() < values / 20
    return missed + ["Peak memory"] * (megabytes > 1500)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--concepts", type=int, default=100_000)
    parser.add_argument("--values", type=int, default=5000)
    parser.add_argument("--folder", type=Path, help="keep the set-up there, and use it again")
    parser.add_argument("--cold", action="store_true")
    parser.add_argument("--stage", choices=["vectors", "measure"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.stage:
        django.setup()
        if options.stage == "vectors":
            store_vectors()
        elif missed := measure(options.values, options.cold):
            sys.exit(f"Missed the target: {', '.join(missed)}.")
        return
    with scratch_folder() as scratch:
        portal = Portal(options.folder or scratch / "set-up", DJANGO_SETTINGS_MODULE="kgportal.settings")
        stage = [sys.executable, "-m", "benchmarks.sheet", "--values", str(options.values), "--stage"]
        if not portal.home.exists():
            write_project(portal.folder / "project", options.concepts, options.values)
            portal.run("load", portal.folder / "project")
            portal.run("ingest")
        del portal.env["KGPORTAL_EMBEDDING_MODEL"]
        timed([*stage, "vectors"], portal.env)
        copy = shutil.copytree(portal.home, scratch / "home")
        command = [*stage, "measure", *["--cold"] * options.cold]
        sys.exit(subprocess.run(command, env=portal.env | {"KGPORTAL_HOME": str(copy)}).returncode)


if __name__ == "__main__":
    main()
