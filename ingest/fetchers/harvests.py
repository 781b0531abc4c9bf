"""What every harvest of a list in pages shares: landing the pages, and starting again if one is lost."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from django.template.defaultfilters import filesizeformat

from ingest.fetchers.remote import land
from ingest.landing import Landed
from kgportal.outbound import OutboundError
from kgportal.outbound.client import Client
from kgportal.outbound.replies import Reply

RESTARTS = 2
T = TypeVar("T")


class LostPageError(OutboundError):
    """Rows may be missing from this pass over a list, for a reason that need not recur."""


def with_restarts(harvest: Callable[[], T]) -> T:
    """The result of the first pass over a list that lost no page."""
    for _ in range(RESTARTS):
        with suppress(LostPageError):
            return harvest()
    try:
        return harvest()
    except LostPageError as error:
        raise OutboundError(f"{error} The list was started {RESTARTS + 1} times.") from None


class Pages:
    """The pages of one list, as they land."""

    def __init__(self, client: Client, max_pages: int) -> None:
        self.client = client
        self.max_pages = max_pages
        self.files: list[Landed] = []
        self.number = 0
        self.size = 0
        self.retried: int | None = None
        """The latest page that a token was sent for more than once."""

    @contextmanager
    def next_page(self) -> Iterator[None]:
        """Start on the next page. Whatever goes wrong with it fails the harvest, and names the page."""
        self.number += 1
        self.client.tick(f"Fetching page {self.number}")
        try:
            if self.number > self.max_pages:
                raise OutboundError(f"The list goes on beyond 'max_pages', which is {self.max_pages:,}.")
            yield
        except OutboundError as error:
            raise type(error)(f"The harvest stopped at page {self.number}: {error}") from None

    def note_token_use(self, reply: Reply, *, size_known: bool) -> None:
        """Take note of a page that was asked for by a token or cursor.

        A token may stand for a search engine's scroll, which moves on with every request. A retry then
        gets the page after the one that it asks for, and only the list's size can show that.
        """
        if reply.lost_reply and not size_known and reply.status < 400:
            raise LostPageError("Its reply was lost, and the retry may have been given a later page.")
        if reply.retried:
            self.retried = self.number

    def refuse_gap(self, count: int, size: int) -> None:
        """At the end of a list: a retry explains a shortfall as a lost page."""
        if self.retried and count < size:
            raise LostPageError(
                f"The list ends after {count:,} of its {size:,} rows, and page {self.retried} had to be "
                "asked for again, so a page may be lost."
            )

    def keep(self, name: str, reply: Reply) -> None:
        self.files.append(land(self.client, name, reply))
        self.size += self.files[-1].size
        if self.size > (limit := self.client.limits.max_bytes):
            raise OutboundError(f"Together the pages are over the limit of {filesizeformat(limit)}.")
