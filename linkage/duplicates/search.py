"""Comparing each top type whose records or answers have changed, and storing the difference."""

import json
from collections.abc import Iterable
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone

from curation.sheet.answers import digest
from kgportal import __version__
from kgportal.columnar.engine import Session
from kgportal.db import bulk
from kgportal.files.permissions import PRIVATE_FOLDER
from kgportal.jobs.claims import Claim
from kgportal.snapshots import snapshot
from linkage.comparing import Topic
from linkage.duplicates.feed import Feed
from linkage.models import Comparison, DuplicateGroup, GroupMember

GROUPS_PER_WRITE = 5000
"""So that no decision waits long for the database."""

_COLUMNS = ("key", "ids", "type", "name", "confidence", "gain", "reasons")


class Duplicates(Topic):
    name = "duplicates"

    def find(self, claim: Claim[Comparison]) -> None:
        with snapshot():
            feed = Feed()
        tops = [top for top, size in feed.sizes.items() if size > 1]
        _delete(claim, list(DuplicateGroup.objects.exclude(type__in=tops).values_list("key", flat=True)))
        claim.save(parts={top: part for top, part in claim.job.parts.items() if top in tops})
        for stale in set(_state("").parent.iterdir()).difference(map(_state, tops)):
            stale.unlink(missing_ok=True)
        for top in tops:
            version = [__version__, feed.version(top)]
            if claim.job.parts.get(top, {}).get("version") != version:
                claim.save(parts=claim.job.parts | {top: {}})
                part = {"version": version, "distinct_sources": self._compare(claim, feed, top)}
                claim.save(parts=claim.job.parts | {top: part})

    def _compare(self, claim: Claim[Comparison], feed: Feed, top: str) -> list[str]:
        """Gives the sources that have no duplicates of their own."""
        from linkage.matching import match

        doing = f"{feed.sizes[top]:,} records of the type {top} are being compared"
        matches = match(feed.records(top), feed.answers(top), _state(top), lambda: self.pause(claim, doing))
        _store(claim, top, feed.db, feed.groups(top, matches))
        return list(matches.distinct_sources)


def _state(top: str) -> Path:
    """Where the engine keeps what spares it comparing unchanged records. It is safe to lose."""
    (folder := settings.KGPORTAL_HOME / "duplicates").mkdir(PRIVATE_FOLDER, exist_ok=True)
    return folder / digest(top, size=16)


def _store(claim: Claim[Comparison], top: str, db: Session, groups: str) -> None:
    """Write the groups that are new or differ. One that was known keeps the time when it was found."""
    stored = dict(DuplicateGroup.objects.filter(type=top).order_by().values_list("key", "digest"))
    digested = f"(SELECT {', '.join(_COLUMNS)}, (hash(own) >> 1)::BIGINT AS digest FROM {groups} own)"
    found = dict(db.all(f"SELECT key, digest FROM {digested}"))
    _delete(claim, stored.keys() - found.keys())
    now, stamp = timezone.now(), connection.ops.adapt_datetimefield_value
    for keys in bulk.batched(sorted(key for key, _ in found.items() - stored.items()), GROUPS_PER_WRITE):
        rows = db.all(f"FROM {digested} WHERE {db.among('key', keys)} ORDER BY key")
        known = DuplicateGroup.objects.filter(key__in=bulk.each_of(keys)).order_by()
        times = dict(known.values_list("key", "found"))
        members = [(key, id) for key, ids, *_ in rows if key not in times for id in json.loads(ids)]
        with claim.writing():
            known.delete()
            timed = ((*row, stamp(times.get(row[0], now))) for row in rows)
            bulk.insert(DuplicateGroup, (*_COLUMNS, "digest", "found"), timed)
            bulk.insert(GroupMember, ("group", "node"), members)


def _delete(claim: Claim[Comparison], keys: Iterable[str]) -> None:
    for some in bulk.batched(keys, GROUPS_PER_WRITE):
        with claim.writing():
            GroupMember.objects.filter(group__in=bulk.each_of(some)).delete()
            DuplicateGroup.objects.filter(key__in=bulk.each_of(some)).delete()


def waiting() -> int | None:
    """How many likely groups wait for a curator. None if the records have yet to be compared."""
    current = not Duplicates().pending(needed=False)
    count = DuplicateGroup.objects.likely().undecided().count()
    return count if count or current else None
