"""The table in routes.txt, and the routes that Django knows."""

from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from django.db import transaction
from django.urls import URLResolver, get_resolver, resolve


class Route(NamedTuple):
    reads: str
    writes: str
    address: str
    tokens: str = ""

    @property
    def match(self):
        return resolve(urlsplit(self.address).path)

    @property
    def methods(self):
        """Pages tell no other method from POST."""
        return ["GET", "POST", *(["PUT", "PATCH", "DELETE"] if self.address.startswith("/api/") else [])]


def table(values):
    lines = Path(__file__).with_name("routes.txt").read_text().splitlines()
    return [Route(*line.format_map(values).split()) for line in lines if line and not line.startswith("#")]


def patterns(entries=None, before=""):
    """Each route's pattern, as `ResolverMatch.route` spells it."""
    for entry in get_resolver().url_patterns if entries is None else entries:
        whole = before + str(entry.pattern).removeprefix("^" if before else "")
        yield from patterns(entry.url_patterns, whole) if isinstance(entry, URLResolver) else [whole]


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def body_of(response):
    return b"".join(response.streaming_content) if response.streaming else response.content
