"""Two sources of made-up papers, of which some are in both."""

import random

from tests.ingest.graph.library import Library

SHARED = 12


def _rows(count=40):
    chance = random.Random(1)
    for number in range(count):
        words = (
            "".join(chance.choice("bdgklmnprst") + chance.choice("aeiou") for _ in "123") for _ in "1234"
        )
        yield " ".join(words).capitalize(), 1980 + chance.randrange(40), f"{10 * number}-{10 * number + 7}"


PAPERS = list(_rows())


def row(id, number, name=None):
    title, year, pages = PAPERS[number]
    return f"{id},{name or title},,,{year},{pages}"


PRESS = [row(f"p{n:02}", n) for n in range(25)]
WEB = [row(f"w{n:02}", n, PAPERS[n][0].lower()[:-1]) for n in (*range(SHARED), *range(25, 35))]
PAIRS = [[f"p{n:02}", f"w{n:02}"] for n in range(SHARED)]


def papers_in(catalogue):
    library = Library(catalogue)
    library.run("press", *PRESS)
    library.run("web", *WEB)
    return library
