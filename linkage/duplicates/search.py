"""Comparing each top type whose records or answers have changed, and storing the difference."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import connection
from django.utils import timezone

from curation.sheet.answers import digest
from kgportal import __version__
from kgportal.db import bulk
from kgportal.files.permissions import PRIVATE_FOLDER
from kgportal.jobs.claims import Claim
from kgportal.snapshots import snapshot
from linkage.comparing import Topic
from linkage.duplicates.feed import Feed
from linkage.models import Comparison, DuplicateGroup, GroupMember

if TYPE_CHECKING:
    from linkage.matching import Matches

GROUPS_PER_WRITE = 5000
"""So that no decision waits long for the database."""

_COMPARED = ("type", "name", "confidence", "gain", "reasons")

Found = tuple[list[str], float, float, list[str]]
"""A group's ids, confidence, gain and reasons."""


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
        stored = DuplicateGroup.objects.filter(type=top).order_by()
        gone = set(stored.values_list("key", flat=True))
        for some in bulk.batched(_groups(matches, feed.leads), GROUPS_PER_WRITE):
            found = {digest(each[0], size=16): each for each in some}
            gone -= found.keys()
            _store(claim, top, found, feed.names([each[0][0] for each in some]))
        _delete(claim, list(gone))
        return list(matches.distinct_sources)


def _state(top: str) -> Path:
    """Where the engine keeps what spares it comparing unchanged records. It is safe to lose."""
    (folder := settings.KGPORTAL_HOME / "duplicates").mkdir(PRIVATE_FOLDER, exist_ok=True)
    return folder / digest(top, size=16)


def _groups(matches: "Matches", leads: dict[str, str]) -> Iterator[Found]:
    gains = matches.pairs.select(["group", "gain"]).group_by("group").aggregate([("gain", "max")])
    gain_of = dict(zip(gains["group"].to_pylist(), gains["gain_max"].to_pylist(), strict=True))
    for batch in matches.groups.to_batches(GROUPS_PER_WRITE):
        for group in batch.to_pylist():
            if len(ids := sorted({leads.get(id, id) for id in group["members"]})) > 1:
                gain = gain_of.get(group["group"], 0.0)
                yield ids, round(group["confidence"], 4), float(f"{gain:.2g}"), group["reasons"]


def _store(claim: Claim[Comparison], top: str, found: dict[str, Found], names: dict[str, str]) -> None:
    """Write the groups that are new or differ. One that was known keeps the time when it was found."""
    known = DuplicateGroup.objects.filter(key__in=bulk.each_of(found)).order_by()
    old = {row[0]: row[1:] for row in known.values_list("key", *_COMPARED, "found")}
    now, rows = timezone.now(), {}
    for key, (ids, *judged) in found.items():
        if (new := (top, names[ids[0]], *judged)) != old.get(key, ())[:-1]:
            when = connection.ops.adapt_datetimefield_value(old[key][-1] if key in old else now)
            rows[key] = (key, *new[:-1], json.dumps(new[-1]), json.dumps(ids), when)
    if rows:
        with claim.writing():
            known.filter(key__in=bulk.each_of(rows.keys() & old.keys())).delete()
            bulk.insert(DuplicateGroup, ("key", *_COMPARED, "ids", "found"), rows.values())
            bulk.insert(GroupMember, ("group", "node"), ((key, id) for key in rows for id in found[key][0]))


def _delete(claim: Claim[Comparison], keys: list[str]) -> None:
    for some in bulk.batched(keys, GROUPS_PER_WRITE):
        with claim.writing():
            DuplicateGroup.objects.filter(key__in=bulk.each_of(some)).only("key").delete()


def waiting() -> int | None:
    """How many likely groups wait for a curator. None if the records have yet to be compared."""
    current = not Duplicates().pending(needed=False)
    count = DuplicateGroup.objects.likely().undecided().count()
    return count if count or current else None
