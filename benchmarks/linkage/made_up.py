"""Seeded sets in made-up words, for many subjects.

A subject makes a thing, or a *sibling* of one: another thing that is much like it, such as a sequel, a branch
or a flatmate. Each record of a thing is then spoiled in the ways that sources differ.
"""

import string
from collections.abc import Callable
from functools import cache
from random import Random

from benchmarks.linkage.sets import Labelled, Row, Values

_ONSETS = "b c d f g h j k l m n p r s t v w z br ch cl dr fl gr pl pr sh sp st th tr".split()  # noqa: SIM905
_RHYMES = "a e i o u y an en in on ar er or al el il as es is at et ia io ou ea and ing ock um".split()  # noqa: SIM905
KINDS = (
    dict.fromkeys(["site", "doi", "page"], "url")
    | dict.fromkeys(["sector", "language", "keywords"], "concept")
    | dict.fromkeys(["cast", "wrote"], "neighbour")
)


@cache
def word_of(lexicon: str, rank: int) -> str:
    random = Random(f"{lexicon} {rank}")
    syllables = 1 if rank < 4 and lexicon == "word" else random.choice([2, 2, 2, 3, 3])
    return "".join(
        random.choice(_ONSETS[: random.choice([18, 31])]) + random.choice(_RHYMES) for _ in range(syllables)
    )


class Maker(Random):
    def __init__(self, label: str) -> None:
        super().__init__(label)
        self.label = label

    def word(self, lexicon: str = "word", size: int = 20_000, head: int = 1) -> str:
        """By Zipf's law. A larger `head` makes the commonest words less common."""
        return word_of(lexicon, int(head * ((size + head) / head) ** self.random()) - head)

    def words(self, least: int, most: int) -> str:
        return " ".join(self.word() for _ in range(self.randint(least, most)))

    def person(self) -> str:
        return f"{self.word('given', 3000, 8)} {self.word('family', 60_000, 30)}"

    def digits(self, count: int) -> str:
        return str(self.randrange(10 ** (count - 1), 10**count))

    def year(self) -> str:
        return str(2020 - int(self.expovariate(0.08)))

    def street(self) -> str:
        return f"{self.digits(self.randint(1, 4))} {self.word('street', 4000, 10)} {self.word('way', 6)}"

    def like(self, old: Values | None, new: Values, *kept: str) -> Values:
        """The new thing, with one of several choices of the old one's properties."""
        return new | {name: old[name] for name in self.choice(kept).split()} if old else new

    def varied(self, text: object) -> str:
        """A related name."""
        words = str(text).split()
        if words[-1].isdigit():
            words[-1] = str(int(words[-1]) + self.randint(1, 3))
        elif self.random() < 0.4:
            words.append(str(self.randint(2, 5)))
        elif self.random() < 0.5 or len(words) < 2:
            words += self.words(1, 2).split()
        else:
            words[self.randrange(len(words))] = self.word(head=20)
        return " ".join(words)

    def typo(self, word: str) -> str:
        at = self.randrange(len(word))
        letter = self.choice(string.digits if word[at].isdigit() else string.ascii_lowercase)
        head, tail = word[:at], word[at + 1 :]
        swapped = head + tail[:1] + word[at] + tail[1:]
        if word.isdigit():
            return self.choice([head + letter + tail, swapped])
        return self.choice([head + letter + tail, head + tail, head + letter + word[at:], swapped]) or word


def restaurants(m: Maker, old: Values | None) -> Values:
    city = m.word("city", 12)
    new: Values = {
        "name": f"{m.word(head=30)} {m.words(0, 1)} {m.word('inn', 8) * (m.random() < 0.4)}".strip(),
        "address": m.street(),
        "city": city,
        "phone": f"{200 + sum(map(ord, city)) % 700}-{m.digits(3)}-{m.digits(4)}",
        "category": m.word("food", 30),
    }
    new = m.like(
        old, new, "name category", "address city", "address city", "address city phone", "city category"
    )
    return new | {"name": m.varied(old["name"])} if old and m.random() < 0.15 else new


def songs(m: Maker, old: Values | None) -> Values:
    new: Values = {
        "name": m.words(1, 5),
        "artist": m.person(),
        "album": m.words(1, 4),
        "year": m.year(),
        "length": str(m.randint(120, 420)),
        "track": str(m.randint(1, 14)),
    }
    return m.like(old, new, "artist album year", "artist album year", "artist", "name")


def albums(m: Maker, old: Values | None) -> Values:
    new: Values = {
        "name": m.words(1, 4) if m.random() < 0.9 else m.word("best of", 5),
        "artist": m.person() if m.random() < 0.85 else "various",
        "category": m.word("genre", 12),
        "year": m.year(),
        "tracks": m.words(20, 40),
    }
    new = m.like(old, new, "artist category", "artist category year")
    return new | {"name": m.varied(old["name"])} if old and m.random() < 0.4 else new


def companies(m: Maker, old: Values | None) -> Values:
    brand = str(old["name"]).split()[0] if old else m.word("brand", 200_000, 500)
    new: Values = {
        "name": f"{brand} {m.word('trade', 80)} {m.word('form', 5)}",
        "site": f"https://www.{brand}{m.word('trade', 80)}.example/",
        "address": m.street(),
        "city": m.word("city", 400, 2),
        "sector": m.word("sector", 25),
    }
    return m.like(old, new, "sector", "city sector", "address city", "site")


def software(m: Maker, old: Values | None) -> Values:
    maker = m.word("maker", 300, 3)
    new: Values = {
        "name": f"{maker} {m.words(2, 5)} {m.choice(['', '', m.year(), m.digits(1)])}".strip(),
        "maker": maker,
        "price": f"{m.lognormvariate(4, 1):.2f}",
        "description": m.words(10, 50),
    }
    new = m.like(old, new, "maker", "maker description")
    return new | {"name": m.varied(old["name"])} if old else new


def places(m: Maker, old: Values | None) -> Values:
    new: Values = {
        "name": f"{m.word('saint', 8) * (m.random() < 0.2)} {m.word('place', 100_000, 300)}".strip(),
        "region": m.word("region", 60, 5),
        "latitude": f"{m.uniform(35, 60):.4f}",
        "longitude": f"{m.uniform(-9, 30):.4f}",
        "population": str(int(m.lognormvariate(8, 1.5))),
    }
    new = m.like(old, new, "name", "region")
    return new | {"name": m.varied(old["name"])} if old and m.random() < 0.3 else new


def films(m: Maker, old: Values | None) -> Values:
    new: Values = {
        "name": m.words(1, 4),
        "year": m.year(),
        "director": m.person(),
        "cast": [m.person() for _ in range(m.randint(1, 5))],
        "length": str(m.randint(80, 150)),
    }
    new = m.like(old, new, "name", "director", "director cast", "cast")
    return new | {"name": m.varied(old["name"])} if old and m.random() < 0.5 else new


def citations(m: Maker, old: Values | None) -> Values:
    page = m.randint(1, 900)
    new: Values = {
        "name": m.words(4, 11),
        "authors": ", ".join(m.person() for _ in range(m.randint(1, 4))),
        "venue": " ".join(
            word_of("venue", len(m.word("v", 40)) * 7 % 11 + n * m.randint(1, 2)) for n in range(4)
        ),
        "year": m.year(),
        "pages": f"{page}-{page + m.randint(5, 30)}",
        "doi": f"https://doi.org/10.{m.digits(4)}/{m.digits(6)}" * (m.random() < 0.3),
    }
    new = m.like(
        old,
        new,
        "authors",
        "authors venue",
        "authors year",
        "venue year",
        "authors venue",
        "name authors venue",
    )
    if old and new["name"] == old["name"]:
        new["year"] = str(int(str(old["year"])) + m.choice([-2, -1, 1, 2, 3]))
    elif old and m.random() < 0.4:
        new["name"] = " ".join(word if m.random() < 0.6 else m.word() for word in str(old["name"]).split())
    return new


def persons(m: Maker, old: Values | None) -> Values:
    name = m.person()
    if old:
        name = f"{name.split()[0]} {str(old['name']).split()[-1]}"
    login = name.replace(" ", m.choice(["", "."]))[m.randint(0, 4) :]
    new: Values = {
        "name": name,
        "born": f"{m.randint(1930, 2010)}-{m.randint(1, 12):02}-{m.randint(1, 28):02}",
        "city": m.word("city", 2000, 2),
        "address": m.street(),
        "email": f"{login}{m.digits(2)}@{m.word('host', 200)}.org",
        "category": m.word("job", 60),
    }
    return m.like(old, new, "city", "city", "city address", "category")


def authors(m: Maker, old: Values | None) -> Values:
    given, family = m.person().split()
    middle = m.choice(["", "", m.word("given", 3000, 8), m.word("family", 60_000, 30)])
    name = f"{given} {middle} {str(old['name']).split()[-1] if old else family}"
    new: Values = {"name": " ".join(name.split()), "wrote": [m.digits(4) for _ in range(m.randint(1, 3))]}
    return new | {"name": m.person(), "wrote": old["wrote"]} if old and m.random() < 0.7 else new


def steps(m: Maker, old: Values | None) -> Values:
    """Things that share titles, such as the steps of workflows."""
    new: Values = {
        "name": m.words(2, 6),
        "description": m.words(12, 50),
        "sector": m.word("activity", 30),
        "cast": [m.digits(3)],
        "site": f"https://example.org/{m.digits(8)}" * (m.random() < 0.5),
    }
    return m.like(old, new, "name", "name sector", "cast")


def courses(m: Maker, old: Values | None) -> Values:
    """Catalogue entries, whose siblings are further parts and translations."""
    new: Values = {
        "name": m.words(3, 8),
        "description": m.words(15, 40),
        "doi": f"https://doi.org/10.1000/{m.digits(6)}",
        "published": f"{m.year()}-{m.randint(1, 12):02}-{m.randint(1, 28):02}",
        "level": str(m.randint(1, 3)),
        "language": m.word("language", 5),
        "sector": m.word("activity", 10),
        "keywords": [m.word("keyword", 100) for _ in range(m.randint(1, 3))],
        "cast": [m.digits(3) for _ in range(m.randint(1, 3))],
    }
    if not old:
        return new
    new = m.like(old, new, "level sector keywords cast")
    if m.random() < 0.3:
        return m.like(old, new, "language", "language description", "language published") | {
            "name": m.varied(old["name"])
        }
    for name in ("name", "description"):
        new[name] = " ".join(m.choice([word, m.typo(word), m.word()]) for word in str(old[name]).split())
    return new | {"language": m.word("other language", 4)}


def gadgets(m: Maker, old: Values | None) -> Values:
    """Told apart by model codes."""
    series = "".join(m.choices(string.ascii_lowercase, k=m.randint(2, 3)))
    words = [m.word("maker", 60, 2), *(m.word("part", 500, 2) for _ in range(m.randint(2, 5)))]
    if old:
        *words, code = str(old["name"]).split()
        series = code.rstrip(string.digits).rstrip("-")
        if m.random() < 0.6:
            words[-1] = m.word("colour", 10)
    name = f"{' '.join(words)} {series}-{m.digits(m.randint(3, 4))}"
    return {"name": name, "description": f"{name} {m.words(5, 30)}", "price": f"{m.lognormvariate(4, 1):.2f}"}


def mixtures(m: Maker, old: Values | None) -> Values:
    """Wide records, with the properties of two subjects. A sibling is alike in those of one."""
    one, other = Random(m.label).sample([restaurants, songs, companies, places, films, persons], 2)
    return other(m, None) | one(m, old)


SUBJECTS: dict[str, Callable[[Maker, Values | None], Values]] = {
    each.__name__: each
    for each in (
        *(restaurants, songs, albums, companies, software, places),
        *(films, citations, persons, authors, steps, courses, gadgets, mixtures),
    )
}
_NAMES_OF_PEOPLE = {"artist", "director", "authors"}
_MEASURES = {"price": 0.2, "length": 0.01, "population": 0.05, "latitude": 0.0003, "longitude": 0.0005}


class Spoiler:
    """How one set's records differ. Each property has each kind of error at a rate of its own, often none."""

    def __init__(self, maker: Maker, noise: float, people: bool = False) -> None:
        self.m, self.noise, self.people = maker, noise, people
        self.rates: dict[tuple[str, str], float] = {}

    def rows(
        self, entity: str, thing: Values, sources: list[str], stranger: Callable[[], Values]
    ) -> list[Row]:
        """In a large group, some records are copied from others, and so are closer to those."""
        rows: list[Row] = []
        for source in sources:
            if len(rows) > 2 and self.m.random() < 0.5:
                anew = self._spoiled(thing, stranger(), source)
                values = self.m.choice(rows).values | {
                    k: v for k, v in anew.items() if self.m.random() < 0.15
                }
            else:
                values = self._spoiled(thing, stranger(), source)
            rows.append(Row(f"{self.m.getrandbits(48):012x}", source, entity, values))
        return rows

    def happens(self, name: str, error: str, most: float) -> bool:
        if (name, error) not in self.rates:
            self.rates[name, error] = most * self.noise * self.m.choice([0.03, 0.3, 0.6, 1])
        return self.m.random() < self.rates[name, error]

    def _spoiled(self, thing: Values, stranger: Values, source: str) -> Values:
        values = {name: self._value(name, value, stranger[name], source) for name, value in thing.items()}
        texts = [name for name, value in values.items() if isinstance(value, str) and name not in KINDS]
        if len(texts) > 1 and self.happens("", "moved", 0.15):
            moved = self.m.choice(texts[1:])
            values["name"], values[moved] = f"{values['name']} {values[moved]}", ""
        return values

    def _value(
        self, name: str, value: str | list[str], other: str | list[str], source: str
    ) -> str | list[str]:
        m = self.m
        if not value or self.happens(name, "missing", 0.01 if name == "name" else 0.45):
            return ""
        if isinstance(value, list):
            return other if name == "wrote" and m.random() < 0.85 else [v for v in value if m.random() < 0.8]
        if name != "name" and self.happens(
            name, "replaced", 0.6 if name in ("category", "description") else 0.15
        ):
            return other
        if name == "name" and "-" in value and self.happens(name, "recoded", 1.5):
            value = value.replace("-", m.choice(["", " "]))
        if name in KINDS:
            return value.replace("https://www.", m.choice(["http://", "https://www."]))
        if name in _MEASURES:
            factor = m.lognormvariate(0, _MEASURES[name]) if self.happens(name, "measured", 2) else 1
            return f"{float(value) * factor:.{len(value.partition('.')[2])}f}"
        if name == "year" and value.isdigit():
            return str(int(value) + m.choice([-1, 1])) if self.happens(name, "off", 0.15) else value
        if name in ("category", "venue", "city") and Random(f"{self.noise} {name} {source}").random() < 0.2:
            return word_of(source, sum(map(ord, value)))
        if name in _NAMES_OF_PEOPLE or (name == "name" and self.people):
            value = ", ".join(self._person(name, each) for each in value.split(", "))
        return self._text(name, value.split())

    def _person(self, name: str, person: str) -> str:
        words = person.split()
        if len(words) > 2 and self.happens(name, "middle", 1):
            words[1:2] = self.m.choice([[], [words[1][0]]])
        if len(words) > 1 and self.happens(name, "initial", 0.2 if name == "name" else 0.8):
            words[0] = words[0][: self.m.choice([1, 1, 3])]
        if self.people and self.happens(name, "renamed", 0.06):
            words[self.m.choice([0, -1])] = self.m.word("given", 3000, 8)
        return " ".join(words[::-1] if self.happens(name, "inverted", 0.4) else words)

    def _text(self, name: str, words: list[str]) -> str:
        m = self.m
        for _ in range(1 + len(words) // 6):
            at = m.randrange(len(words))
            if len(words[at]) > 2 and self.happens(name, "typo", 0.45):
                words[at] = m.typo(words[at])
            at = m.randrange(len(words))
            if name == "name" and self.people:
                continue
            if words[at].isalpha() and self.happens(name, "abbreviated", 0.25):
                words[at] = words[at][: m.randint(2, 4)]
            if len(words) > 2 and self.happens(name, "dropped", 0.45):
                del words[m.choice([-1, m.randrange(len(words))])]
        if not self.people and not words[-1][-1].isdigit() and self.happens(name, "added", 0.45):
            words += [m.word("padding", 60) for _ in range(m.randint(1, 3))]
        if len(words) > 1 and self.happens(name, "joined", 0.08):
            words[:2] = [words[0] + words[1]]
        return " ".join(words)


def two_sources(m: Maker, share: float) -> list[str]:
    return ["a", "b"] if m.random() < share else [m.choice("ab")]


def many_sources(m: Maker, share: float) -> list[str]:
    return m.sample("abcd", m.randint(2, 4) if m.random() < share else 1)


def one_source(m: Maker, share: float) -> list[str]:
    return ["a"] * (min(2 + int(m.expovariate(1.2 / (share + 0.2))), 9) if m.random() < share else 1)


def large_groups(m: Maker, share: float) -> list[str]:
    return ["a"] * int(60 ** (m.random() ** 1.5))


def clean_and_dirty(m: Maker, share: float) -> list[str]:
    return ["a"] * (m.random() < 0.7) + ["b"] * len(one_source(m, share))


def nearly_clean(m: Maker, share: float) -> list[str]:
    sources = two_sources(m, share)
    return sources + sources[:1] * (m.random() < 0.04)


Shape = Callable[[Maker, float], list[str]]
"""The sources of one thing's records, given the share of things that have several."""


def made_up(
    subject: str,
    shape: Shape = two_sources,
    size: int = 1000,
    share: float = 0.5,
    noise: float = 0.5,
    siblings: float = 0.25,
    seed: int = 0,
) -> Labelled:
    m = Maker(f"{subject} {seed}")
    make, spoil = SUBJECTS[subject], Spoiler(m, noise, people=subject in ("persons", "authors"))
    things: list[Values] = []
    rows: list[Row] = []
    while len(rows) < size:
        things.append(make(m, m.choice(things[-50:]) if things and m.random() < siblings else None))
        rows += spoil.rows(str(len(things)), things[-1], shape(m, share), lambda: make(m, None))
    return Labelled(rows, KINDS)


def with_local_columns(labelled: Labelled, seed: int) -> Labelled:
    """Adds what is a record's own, and differs between duplicates too: its number, page or day of entry."""
    m = Maker(str(seed))
    name = m.choice(["number", "page", "entered"])

    def value(source: str) -> str:
        day = f"2020-{m.randint(1, 12):02}-{m.randint(1, 28):02}"
        return {"page": f"https://{source}.example/{m.digits(7)}", "entered": day}.get(name, m.digits(6))

    return Labelled(
        [row._replace(values=row.values | {name: value(row.source)}) for row in labelled.rows], KINDS
    )


def copied(originals: Labelled, shape: Shape, size: int, share: float, noise: float, seed: int) -> Labelled:
    """Spoiled copies of real records, which must have no duplicates."""
    m = Maker(str(seed))
    spoil = Spoiler(m, noise)
    rows: list[Row] = []
    for row in m.sample(originals.rows, len(originals.rows)):
        if len(rows) < size:
            rows += spoil.rows(row.id, row.values, shape(m, share), lambda: m.choice(originals.rows).values)
    return Labelled(rows)
