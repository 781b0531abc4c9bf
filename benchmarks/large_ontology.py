"""Time the import of a large generated OBO file, as `kgportal load` does it, and the listing of its problems.

    python -m benchmarks.large_ontology [TERMS]

Its terms are as full as the Disease Ontology's. The target, for 100,000: 30 seconds each, and under 1 GB.
"""

import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.curating import served
from benchmarks.harness import Portal, scratch_folder, show
from benchmarks.large_vocabulary import SYLLABLES

SECONDS, MEGABYTES = 30, 1000


def stanzas(size: int) -> Iterator[str]:
    chance = random.Random(0)
    words = ["".join(chance.choices(SYLLABLES, k=chance.randint(2, 4))) for _ in range(20_000)]

    def phrase(least: int = 2, most: int = 4) -> str:
        return " ".join(chance.choices(words, k=chance.randint(least, most)))

    yield "format-version: 1.2\nontology: big\n"
    for number in range(size):
        lines = ["\n[Term]", f"id: BIG:{number:07}", f"name: {phrase()}", "namespace: big", "subset: slim"]
        lines += [f"alt_id: BIG:{size + number:07}"] * (number % 4 == 0)
        lines.append(f'def: "{phrase(12, 24)}." [url:https\\://example.org/{number}]')
        scopes = chance.choices(["EXACT", "RELATED"], [9, 1], k=chance.randint(0, 4))
        lines += [f'synonym: "{phrase()}" {scope} []' for scope in scopes]
        lines += [f"xref: DB{each}:{chance.randrange(10**6)}" for each in range(4)]
        if number % 50 == 49:
            lines += ["is_obsolete: true", f"replaced_by: BIG:{number - 1:07}"]
        elif number:
            parents = {number // 8, chance.randrange(number)} if number % 5 == 0 else {number // 8}
            lines += [f"is_a: BIG:{each - (each % 50 == 49):07} ! a parent" for each in parents]
        yield "\n".join(lines) + "\n"


def make_project(folder: Path, size: int) -> Path:
    folder.mkdir()
    (folder / "project.yaml").write_text("name: Large ontology\nvocabularies:\n  big: {file: big.obo}\n")
    with (folder / "big.obo").open("w") as file:
        file.writelines(stanzas(size))
    return folder


def list_problems(portal: Portal) -> float:
    """The seconds from the first request until a served portal answers it."""
    portal.run("user", "curator", "--role", "curator", "--no-input")
    with served(portal, portal.run("token", "curator").output.strip()) as client:
        start = time.perf_counter()
        while (answer := client.http.get("/api/v1/vocabularies/big/problems/")).status_code == 503:
            time.sleep(0.5)
        seconds = time.perf_counter() - start
        show(f"List its {answer.raise_for_status().json()['count']:,} problems", f"{seconds:.1f} s")
        again = client.get("/api/v1/vocabularies/big/problems/?page=2").elapsed.total_seconds()
        show("Another page of them", f"{again * 1000:.0f} ms")
    return seconds


def main(size: int) -> None:
    with scratch_folder() as folder:
        project, portal = make_project(folder / "project", size), Portal(folder)
        portal.run("user", "admin", "--role", "admin", "--no-input")  # Creates the database, untimed.
        load = portal.run("load", project)
        megabytes = (project / "big.obo").stat().st_size / 1e6
        show(f"Import {size:,} terms ({megabytes:.0f} MB)", f"{load.seconds:.1f} s, {load.megabytes:.0f} MB")
        listing = list_problems(portal)
    if max(load.seconds, listing) > SECONDS or load.megabytes > MEGABYTES:
        sys.exit(f"The target is {SECONDS} s and {MEGABYTES} MB.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
