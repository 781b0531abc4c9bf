"""Scratch portals, timing of whole processes, and the check of a result."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple
from urllib.parse import urlsplit
from uuid import uuid4

import psycopg

ROOT = Path(__file__).resolve().parent.parent
POSTGRESQL = os.environ.get("BENCHMARK_DATABASE_URL", "")
"""A server on which the benchmarks may create databases. Without one, they leave PostgreSQL out."""


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: str
    processor: float = 0
    """Seconds of all its threads, without PostgreSQL's."""

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s {self.megabytes:6,.0f} MB"


def timed(command: Sequence[object], env: dict[str, str] | None = None, cwd: Path | None = None) -> Timing:
    """Wall time, and the peak resident memory of the largest process."""
    words = list(map(str, command))
    start = time.perf_counter()
    with subprocess.Popen(words, env=env, cwd=cwd, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(words)}")
    return Timing(time.perf_counter() - start, usage.ru_maxrss / 1024, output, sum(usage[:2]))


def middle(timings: Sequence[Timing]) -> Timing:
    return sorted(timings)[len(timings) // 2]


def show(title: str, figure: object, remark: str = "") -> None:
    print(f"{title:<52}{figure}  {remark}".rstrip(), flush=True)


def latencies(seconds: Sequence[float]) -> str:
    high = quantiles(seconds, n=20, method="inclusive")[-1]
    figures = {"median": median(seconds), "95%": high, "most": max(seconds)}
    return ", ".join(f"{name} {figure * 1000:5.0f} ms" for name, figure in figures.items())


class Portal:
    def __init__(self, folder: Path, **settings: str) -> None:
        own = ("KGPORTAL_", "CELERY_", "DATABASE_URL")
        self.folder, self.home = folder, folder / "home"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(own)}
        # The model's first reading of the labels would run beside whatever is being timed.
        self.env["KGPORTAL_EMBEDDING_MODEL"] = "off"
        self.env |= {"KGPORTAL_HOME": str(self.home), "PYTHONPATH": str(ROOT), **settings}

    def run(self, *arguments: object) -> Timing:
        return timed([sys.executable, "-m", "kgportal", *arguments], self.env)

    def export(self, format: str) -> Timing:
        return self.run("export", format, self.folder / format, "--force")

    def check(self, project: Path) -> Timing:
        """Export the graph, and stop unless it has the project's expected counts."""
        timing = self.export("csv")
        found = json.loads(timed([sys.executable, "-m", "benchmarks.counts", self.folder / "csv"]).output)
        if found != (expected := json.loads((project / "expected.json").read_text())):
            sys.exit(f"Wrong result: {found}, not {expected}.")
        return timing

    @contextmanager
    def running(self, *arguments: object, until: str) -> Iterator[re.Match[str]]:
        """Keep a command running. Waits for its output to match `until`."""
        log = self.folder / f"{uuid4().hex}.log"
        command = [sys.executable, "-m", "kgportal", *map(str, arguments)]
        with (
            log.open("w") as file,
            subprocess.Popen(command, env=self.env, stdout=file, stderr=file) as child,
        ):
            try:
                while not (found := re.search(until, log.read_text())):
                    if child.poll() is not None:
                        sys.exit(log.read_text())
                    time.sleep(0.2)
                yield found
            finally:
                child.terminate()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="kgportal-benchmark-") as folder:
        yield Path(folder)


@contextmanager
def scratch_portal(
    project: Path, postgresql: bool = False, keep: Path | None = None, **settings: str
) -> Iterator[Portal]:
    """A new portal that has loaded a project. With `keep`, it stays in that folder."""
    with scratch_folder() as scratch, _database(postgresql) as url:
        folder = keep or scratch
        portal = Portal(folder, DATABASE_URL=url, **settings)
        portal.run("load", project)
        yield portal


@contextmanager
def _database(postgresql: bool) -> Iterator[str]:
    if not postgresql:
        yield ""
        return
    name = f"kgportal_benchmark_{uuid4().hex}"
    with psycopg.connect(POSTGRESQL, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(POSTGRESQL)._replace(path=f"/{name}").geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def make_catalogue(folder: Path, rows: int, *options: object) -> Path:
    """Made in a process of its own: the peak memory of later children counts this one's at their start."""
    timed([sys.executable, "-m", "benchmarks.catalogue", folder, rows, *options])
    return folder
