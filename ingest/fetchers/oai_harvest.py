"""A full or incremental OAI-PMH harvest."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.utils import timezone

from ingest import landing
from ingest.fetchers.base import Fetched
from ingest.fetchers.harvests import LostPageError, Pages, with_restarts
from ingest.fetchers.spec import OaiPmh
from ingest.landing import Landed
from kgportal.outbound import OutboundError
from kgportal.outbound.client import Client
from kgportal.outbound.oai_replies import Page, Record, Repository, moment, read_identify, read_page

READ = {"format": "oai-pmh"}
MAX_INCREMENTS = 100
MAX_REMEMBERED = 5000
"""How many records of the overlap between two harvests the state may list."""


@dataclass
class Listing:
    files: list[Landed]
    started: datetime | None = None
    records: dict[str, Record] = field(default_factory=dict)
    announced: int | None = None
    notes: list[str] = field(default_factory=list)

    def add(self, page: Page) -> None:
        self.records.update((record.identifier, record) for record in page.records)
        self.announced = page.size or self.announced

    def has_all_announced(self) -> bool:
        return self.announced is not None and len(self.records) >= self.announced


@dataclass
class Harvest:
    client: Client
    url: str
    options: OaiPmh
    first_pages: int | None = None

    def run(self, previous: Fetched | None) -> Fetched:
        if previous and self._can_extend(previous):
            repository = self._identify()
            if repository and repository.keeps_deletions:
                return self._increment(previous, repository)
        started = timezone.now()
        listing = self._list(0, {})
        return self._result(listing.files, listing, increments=0, full_at=started.isoformat())

    def _can_extend(self, previous: Fetched) -> bool:
        state = previous.state
        if not state.get("mark") or state["increments"] >= MAX_INCREMENTS:
            return False
        age = timezone.now() - datetime.fromisoformat(state["full_at"])
        return age < timedelta(days=self.options.full_every_days) and landing.retain(previous.files)

    def _identify(self) -> Repository | None:
        try:
            return read_identify(self.client.get(self.url, query={"verb": "Identify"}, check=False))
        except OutboundError:
            # A full harvest needs none of it, and will report a repository that is really down.
            return None

    def _increment(self, previous: Fetched, repository: Repository) -> Fetched:
        state = previous.state
        mark = datetime.fromisoformat(state["mark"])
        if repository.has_seconds:
            since = f"{mark - timedelta(seconds=1):%Y-%m-%dT%H:%M:%SZ}"
        else:
            since = f"{mark - timedelta(days=1):%Y-%m-%d}"
        listing = self._list(state["increments"] + 1, {"from": since})
        # The overlap brings records again that the last harvest has. They alone are no change.
        changed = not {record.digest for record in listing.records.values()} <= set(state["overlap"])
        return self._result(
            [*previous.files, *listing.files] if changed else previous.files,
            listing,
            increments=state["increments"] + changed,
            full_at=state["full_at"],
        )

    def _result(self, files: list[Landed], listing: Listing, *, increments: int, full_at: str) -> Fetched:
        if listing.started is None:
            return Fetched(files, read=READ, notes=listing.notes)
        overlap = [
            record.digest for record in listing.records.values() if _comes_again(record, listing.started)
        ]
        state = {
            "mark": listing.started.isoformat(),
            "full_at": full_at,
            "increments": increments,
            "overlap": overlap if len(overlap) <= MAX_REMEMBERED else [],
        }
        return Fetched(files, state=state, read=READ, notes=listing.notes)

    def _list(self, increment: int, bounds: dict[str, str]) -> Listing:
        arguments = {"metadataPrefix": self.options.metadata_prefix, **bounds}
        if self.options.set:
            arguments["set"] = self.options.set
        return with_restarts(lambda: self._one_pass(increment, arguments))

    def _one_pass(self, increment: int, arguments: dict[str, str]) -> Listing:
        pages = Pages(self.client, self.options.max_pages)
        listing = Listing(pages.files)
        seen: dict[tuple[str, int], int] = {}
        while True:
            with pages.next_page():
                reply = self.client.get(self.url, query={"verb": "ListRecords", **arguments}, check=False)
                page = read_page(reply)
                if page.error == "badResumptionToken":
                    raise LostPageError(f"{reply.server} refused its own token (badResumptionToken).")
                if pages.number == 1:
                    listing.started = page.sent
                else:
                    pages.note_token_use(reply, size_known=bool(page.size or listing.announced))
                    if page.error and not listing.has_all_announced():
                        raise (LostPageError if pages.retried else OutboundError)(
                            f"{reply.server} answered {page.error} in mid-list, so records may be missing."
                        )
                if page.records or (not page.token and not pages.files and not increment):
                    pages.keep(f"harvest-{increment:03}-page-{pages.number:06}.xml", reply)
                listing.add(page)
                if not page.token:
                    _check_size(listing, pages)
                if not page.token or len(pages.files) == self.first_pages:
                    return listing
                # Some repositories keep one token for a whole list: a repeat alone is not a loop.
                earlier = seen.setdefault((page.token, len(listing.records)), pages.number)
                if earlier != pages.number:
                    raise OutboundError(
                        f"It repeats the token of page {earlier} with no new record, in a loop."
                    )
                arguments = {"resumptionToken": page.token}


def _check_size(listing: Listing, pages: Pages) -> None:
    """The protocol lets the size be an estimate, so a shortfall alone fails nothing."""
    count, size = len(listing.records), listing.announced or 0
    pages.refuse_gap(count, size)
    if count < size:
        listing.notes.append(
            f"The repository announced {size:,} records, and its list ended after {count:,}. "
            "Its figure may be an estimate."
        )


def _comes_again(record: Record, mark: datetime) -> bool:
    """Whether a harvest that overlaps `mark` by one unit of the record's datestamp would list it."""
    stamp = moment(record.datestamp)
    if stamp is None:
        return False
    if "T" in record.datestamp:
        return stamp >= mark.replace(microsecond=0) - timedelta(seconds=1)
    return stamp.date() >= mark.date() - timedelta(days=1)
