"""Every page of a JSON API's list."""

import hashlib
import json
import re
from typing import Any

from ingest.fetchers.base import Fetched
from ingest.fetchers.harvests import LostPageError, Pages
from ingest.fetchers.spec import Paging
from kgportal.errors import PortalError
from kgportal.formats.json_paths import JsonPath
from kgportal.outbound import OutboundError, envelopes
from kgportal.outbound.addresses import parameters, with_query
from kgportal.outbound.client import Client, resolve
from kgportal.outbound.replies import Reply

FIRST = {"page": "1", "offset": "0"}
MOST_EMPTY_PAGES = 5
"""Consecutive ones. Servers that filter late send a few, but CKAN's DataStore links on for ever."""
POSITION = re.compile(r"p|page(.?(number|num|no|index).?)?|.*offset.?|start.*|.?skip|from", re.IGNORECASE)
TOKEN = re.compile(r"cursor|scroll|after|(page|next|resumption|continuation).?token|^token$", re.IGNORECASE)


class PagedList:
    """One pass over a list."""

    def __init__(self, client: Client, url: str, paging: Paging) -> None:
        self.client = client
        self.url = url
        self.paging = paging
        self.pages = Pages(client, paging.max_pages)
        self.parameter = paging.parameter or str(paging.style)
        start = paging.start or parameters(url).get(self.parameter)
        self.position = start or FIRST.get(str(paging.style))
        """The page number, offset or cursor."""
        self.may_have_page_zero = paging.style == "page" and not start
        self.items = paging.items
        self.count = 0
        self.total_at = paging.total
        """Where pages give the number of all rows: as set, or else as the first page suggests."""
        self.total: int | None = None
        self.empty_pages = 0
        self.first_items: list[Any] = []
        self.seen: dict[bytes | str, int] = {}
        self.notes: list[str] = []

    def harvest(self, first_pages: int | None = None) -> Fetched:
        if self.paging.style in FIRST and not str(self.position).isdecimal():
            raise OutboundError(f"The address's parameter '{self.parameter}' is not a whole number.")
        linked = self.paging.style in ("next_link", "link_header")
        url: str | None = self.url if linked else self._address()
        while url and (first_pages is None or len(self.pages.files) < first_pages):
            with self.pages.next_page():
                url = self._take(url)
                # A run asks last, since reaching the total spares the request. A preview does not get there.
                if url is None or first_pages:
                    self._take_page_zero()
                if url is None:
                    self._check_total()
        # The reading options are stored with the run, so a path that came from a variable stays out.
        known = self.items not in (None, "@", *self.client.secrets)
        records = {"records": self.items} if known else {}
        return Fetched(self.pages.files, read={"format": "json", **records}, notes=self.notes)

    def _get(self, url: str) -> Reply:
        return self.client.get(url, headers={"Accept": "application/json, */*;q=0.5"}, check=False)

    def _take(self, url: str) -> str | None:
        """Land one page, and give the address of the next."""
        reply = self._get(url)
        if reply.status == 404 and self.paging.style in FIRST and self._ends_with_404(reply):
            return None
        reply.raise_for_status()
        document = reply.json()
        items = self._items(document)
        if envelopes.is_incomplete(document):
            raise LostPageError("The server says that its results are incomplete.")
        by_position = self.paging.style in FIRST or (self.paging.style != "cursor" and _is_position(url))
        self._note_total(document, items, by_position)
        if self.pages.number == 1:
            self.first_items = items or []
        elif not by_position:
            self.pages.note_token_use(reply, size_known=self.total is not None)
        if items:
            self.count += len(items)
            self._refuse_repeat(_digest(items), "It repeats the rows of")
        if items != [] or not self.pages.files:
            self.pages.keep(f"page-{self.pages.number:06}.json", reply)

        if self.paging.style in FIRST:
            return self._next_by_count(items or [])
        if items == [] and self._has_all():
            return None
        if self.paging.style == "cursor":
            following = self._next_by_cursor(document, items)
        else:
            link = reply.link("next") if self.paging.style == "link_header" else self._pointer(document)
            following = self._follow(url, reply, link) if link else None
        self.empty_pages = self.empty_pages + 1 if items == [] else 0
        if following and self.empty_pages > MOST_EMPTY_PAGES:
            raise OutboundError(
                f"The last {self.empty_pages} pages are empty, and each leads to another. If this API never "
                "ends its list, set 'total' to where a page gives the number of rows, or page by offset."
            )
        return following

    def _has_all(self) -> bool:
        return self.total is not None and self.count >= self.total

    def _ends_with_404(self, reply: Reply) -> bool:
        self._take_page_zero()
        if self.count and not self.paging.total and not self._has_all():
            raise OutboundError(
                f"{reply.summary()}. If that is how this API ends a list, set 'total' to where a page gives "
                "the number of rows, so that an end can be told from a failure."
            )
        return self._has_all()

    def _take_page_zero(self) -> None:
        """Some APIs count pages from 0. Those that count from 1 refuse that page, or send another for it."""
        if not self.may_have_page_zero or self._has_all():
            return
        self.may_have_page_zero = False
        reply = self._get(with_query(self.url, {self.parameter: "0"}))
        if reply.status > 500 or reply.is_rate_limit():
            raise OutboundError(f"{reply.summary()} for page 0. Set 'start' to the number of the first page.")
        if reply.status == 500:
            self.notes.append(
                f"{reply.summary()} for page 0, so the list is taken to begin at page 1. "
                "Set 'start' to the number of its first page."
            )
        try:
            reply.raise_for_status()
            document = reply.json()
            items = self._items(document)
        except OutboundError:
            return
        if items and _digest(items) not in self.seen and not self._overlaps_first_page(items):
            if self.total is None:
                self._note_total(document, items, by_position=True)
            self.count += len(items)
            self.pages.keep("page-000000.json", reply)
            self.pages.files.insert(0, self.pages.files.pop())

    def _overlaps_first_page(self, items: list[Any]) -> bool:
        return bool(self.first_items) and set(map(_digest, items)) >= set(map(_digest, self.first_items))

    def _check_total(self) -> None:
        if self.total is None or self.count >= self.total:
            return
        self.pages.refuse_gap(self.count, self.total)
        if self.paging.total:
            raise OutboundError(f"The list ends after {self.count:,} of its {self.total:,} rows.")
        self.notes.append(
            f"The list ended after {self.count:,} rows, though its pages give {self.total:,} at "
            f"'{self.total_at}'. If that is the number of rows, set 'total' to make this a failure."
        )

    def _next_by_count(self, items: list[Any]) -> str | None:
        # A short page is no sign of the end: servers cap the size, and drop rows that they filter late.
        if not items or (self.paging.total and self._has_all()):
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
        """A page's rows; None if their place is not known, and the style does not depend on it."""
        if self.pages.number == 1 and self.items is None:
            self.items = envelopes.find_list(document)
        if self.items is None:
            if self.paging.style in FIRST or self.paging.total:
                raise OutboundError("It is not clear where the page lists its rows. Set 'items'.")
            if self.pages.number > 1 and isinstance(document, dict) and document.keys() & {"error", "errors"}:
                raise OutboundError("The page holds an error message.")
            return None
        items = _search(self.items, document)
        if not isinstance(items, list):
            raise OutboundError(f"The page has no list of rows at '{self.items}'.")
        return items

    def _note_total(self, document: Any, items: list[Any] | None, by_position: bool) -> None:
        if self.pages.number == 1 and not self.total_at and self.items and items is not None:
            self.total_at = envelopes.find_total(document, self.items, len(items))
        if not self.total_at:
            return
        found = _search(self.total_at, document)
        if not str(found).isdecimal():
            if self.pages.number == 1:
                raise OutboundError(f"The page has no number at '{self.total_at}', which 'total' names.")
            return
        total = int(found)
        if not self.paging.total and self.count and items and total == len(items):
            self.total_at = self.total = None  # What looked like a total counts only its own page.
        elif self.total is None or total > self.total:
            self.total = total
        elif total < self.total and not (items == [] and self._has_all()):
            if by_position:
                raise LostPageError(
                    f"The list shrank from {self.total:,} to {total:,} rows while it was read, "
                    "so one may have moved to a page that was already fetched."
                )
            # A cursor keeps its place in a list that shrinks. After a retry, the higher figure is safer.
            if not self.pages.retried:
                self.total = total

    def _pointer(self, document: Any) -> str | None:
        """The next link or cursor."""
        found = _search(str(self.paging.next), document)
        if isinstance(found, dict | list) or found is True:
            raise OutboundError(f"'{self.paging.next}', which 'next' names, is not a single link or cursor.")
        if found is not None and found is not False and found != "":
            return str(found)
        # A misspelt path would otherwise pass the first page off as the whole list.
        if self.pages.number == 1:
            for path, value in envelopes.members(document):
                if "next" in path.lower() and isinstance(value, str) and value:
                    raise OutboundError(
                        f"The page has nothing at '{self.paging.next}'. Did you mean '{path}'?"
                    )
        return None


def _search(path: str, document: Any) -> Any:
    try:
        return JsonPath(path, standard=True).search(document)
    except PortalError as error:
        raise OutboundError(str(error)) from None


def _digest(value: Any) -> bytes:
    return hashlib.blake2b(json.dumps(value).encode()).digest()


def _is_position(link: str) -> bool:
    """Whether a next link counts pages or rows, rather than holding a token that only the server knows."""
    query = parameters(link)
    counted = any(POSITION.fullmatch(name) and value.isdecimal() for name, value in query.items())
    return counted and not any(TOKEN.search(name) for name in query)
