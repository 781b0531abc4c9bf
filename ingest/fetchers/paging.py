"""Every page of a JSON API's list."""

import hashlib
import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

import jmespath

from ingest.fetchers.base import Fetched
from ingest.fetchers.remote import Pages
from ingest.fetchers.spec import Paging
from kgportal.outbound import OutboundError
from kgportal.outbound.addresses import parameters, with_query
from kgportal.outbound.client import Client, resolve
from kgportal.outbound.replies import Reply

FIRST = {"page": "1", "offset": "0"}
USUAL_LISTS = {"results", "items", "data", "records", "hits"}


class PagedList:
    def __init__(self, client: Client, url: str, paging: Paging) -> None:
        self.client = client
        self.url = url
        self.paging = paging
        self.pages = Pages(client, paging.max_pages)
        self.parameter = paging.parameter or str(paging.style)
        self.position = paging.start or parameters(url).get(self.parameter) or FIRST.get(str(paging.style))
        """The page number, offset or cursor."""
        self.items = paging.items
        self.count = 0
        self.total: int | None = None
        self.seen: dict[bytes | str, int] = {}

    def harvest(self, first_pages: int | None = None) -> Fetched:
        if self.paging.style in FIRST and not str(self.position).isdecimal():
            raise OutboundError(f"The address's parameter '{self.parameter}' is not a whole number.")
        linked = self.paging.style in ("next_link", "link_header")
        url: str | None = self.url if linked else self._address()
        while url and len(self.pages.files) != first_pages:
            with self.pages.turn():
                url = self._take(url)
                if url is None and self.total is not None and self.count < self.total:
                    raise OutboundError(f"The list ends after {self.count:,} of its {self.total:,} records.")
        # The reading options are stored with the run, so a path that came from a variable stays out.
        known = self.items not in (None, "@", *self.client.secrets)
        records = {"records": self.items} if known else {}
        return Fetched(self.pages.files, read={"format": "json", **records})

    def _take(self, url: str) -> str | None:
        """Land one page, and give the address of the next."""
        reply = self.client.get(url, headers={"Accept": "application/json, */*;q=0.5"}, check=False)
        if reply.status == 404 and self.count and self.paging.style in FIRST and not self.paging.total:
            raise OutboundError(
                f"{reply.summary()}. If that is how this API ends a list, set 'total' to where a page gives "
                "the number of records, so that an end can be told from a failure."
            )
        reply.raise_for_status()
        document = reply.json()
        items = self._items(document)
        if self.paging.total:
            self._note_total(document)
        if items:
            self.count += len(items)
            self._refuse_repeat(
                hashlib.blake2b(json.dumps(items).encode()).digest(), "It repeats the records of"
            )
        if items != [] or not self.pages.files:
            self.pages.keep(f"page-{self.pages.number:06}.json", reply)

        if self.paging.style in FIRST:
            return self._next_by_count(items or [])
        if self.paging.style == "cursor":
            return self._next_by_cursor(document, items)
        link = reply.link("next") if self.paging.style == "link_header" else self._pointer(document)
        return self._follow(url, reply, link) if link else None

    def _next_by_count(self, items: list[Any]) -> str | None:
        # A short page is no sign of the end: servers cap the size, and drop records that they filter late.
        if not items or (self.total is not None and self.count >= self.total):
            return None
        self.position = str(int(self.position or 0) + (1 if self.paging.style == "page" else len(items)))
        return self._address()

    def _next_by_cursor(self, document: Any, items: list[Any] | None) -> str | None:
        cursor = self._pointer(document)
        # Solr ends by repeating the cursor. A scrolling API repeats it all along, and ends on an empty page.
        if cursor is None or (cursor == self.position and items == []):
            return None
        if not items:
            self._refuse_repeat(cursor, "It gives the same cursor as")
        self.position = cursor
        return self._address()

    def _follow(self, url: str, reply: Reply, link: str) -> str:
        self.seen.setdefault(url, self.pages.number)
        following = resolve(reply.url, link)
        if following in self.seen:
            raise OutboundError(f"Its next link leads back to page {self.seen[following]}, in a loop.")
        return following

    def _address(self) -> str:
        return with_query(self.url, {self.parameter: self.position} if self.position else {})

    def _refuse_repeat(self, mark: bytes | str, complaint: str) -> None:
        earlier = self.seen.setdefault(mark, self.pages.number)
        if earlier != self.pages.number:
            raise OutboundError(f"{complaint} page {earlier}, in a loop. Check the settings under 'paging'.")

    def _items(self, document: Any) -> list[Any] | None:
        """A page's records; None if their place is not known, and the style does not depend on it."""
        if self.pages.number == 1 and self.items is None:
            self.items = _find_list(document)
        if self.items is None:
            if self.paging.style in FIRST or self.paging.total:
                raise OutboundError("It is not clear where the page lists its records. Set 'items'.")
            if self.pages.number > 1 and isinstance(document, dict) and document.keys() & {"error", "errors"}:
                raise OutboundError("The page holds an error message.")
            return None
        items = _search(self.items, document)
        if not isinstance(items, list):
            raise OutboundError(f"The page has no list of records at '{self.items}'.")
        return items

    def _note_total(self, document: Any) -> None:
        total = _search(str(self.paging.total), document)
        if str(total).isdecimal():
            self.total = int(total)
        elif self.pages.number == 1:
            raise OutboundError(f"The page has no number at '{self.paging.total}', which 'total' names.")

    def _pointer(self, document: Any) -> str | None:
        """The next link or cursor."""
        found = _search(str(self.paging.next), document)
        if isinstance(found, dict | list) or found is True:
            raise OutboundError(f"'{self.paging.next}', which 'next' names, is not a single link or cursor.")
        if found is not None and found is not False and found != "":
            return str(found)
        # A misspelt path would otherwise pass the first page off as the whole list.
        if self.pages.number == 1:
            for path, value in _members(document):
                if "next" in path.lower() and isinstance(value, str) and value:
                    raise OutboundError(
                        f"The page has nothing at '{self.paging.next}'. Did you mean '{path}'?"
                    )
        return None


def _search(path: str, document: Any) -> Any:
    try:
        return jmespath.search(path, document)
    except (ValueError, TypeError):
        raise OutboundError(f"The JMESPath '{path}' does not fit the page.") from None


def _members(value: Any, prefix: str = "", depth: int = 3) -> Iterator[tuple[str, Any]]:
    """What nested objects hold, each with its JMESPath."""
    if isinstance(value, dict) and depth:
        for key, member in islice(value.items(), 100):
            path = prefix + (key if key.isascii() and key.isidentifier() else json.dumps(key))
            yield path, member
            yield from _members(member, f"{path}.", depth - 1)


def _find_list(document: Any) -> str | None:
    if isinstance(document, list):
        return "@"
    paths = [path for path, value in _members(document) if isinstance(value, list) and path != "errors"]
    if len(paths) > 1:
        paths = [path for path in paths if USUAL_LISTS.issuperset(path.split("."))]
    return paths[0] if len(paths) == 1 else None
