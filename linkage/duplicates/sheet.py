"""The sheet of duplicates: a row for each group."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from django.db.models import Count, Max, QuerySet
from django.template.loader import render_to_string

from curation.cleaning.sheets import past_the_limit, shares_of_rows
from curation.records import identity, override_changes
from curation.sheet.kinds import Action, Answer, Detail, Plan, Row, Selector, Sheet
from ingest.graph.distinctions import Clusters
from ingest.graph.fusion import Node
from ingest.graph.links import record_url
from ingest.graph.part import Part
from ingest.models import Source
from kgportal.errors import PortalError
from kgportal.text import clean
from linkage.differences import Columns, side_by_side
from linkage.duplicates.search import Duplicates
from linkage.models import Comparison, DuplicateGroup
from linkage.models.comparisons import LIKELY
from mappings.decisions.wording import listing
from mappings.history.kinds import State

MERGE, ONLY, DIFFERENT = "merge", "only", "different"
COMPARED = 20
"""How many records of a group are shown side by side."""
QUESTIONS = 20


class DuplicateSheet(Sheet):
    name = "duplicates"
    title = "Duplicates"
    intro = (
        "Records that are likely the same thing. Your answers hold through later runs, and teach the portal."
    )
    subject = "Records"
    empty = "No such duplicates wait."
    aside = "linkage/duplicates/aside.html"
    wide = True
    actions = (
        Action(MERGE, "Merge", "m"),
        Action(DIFFERENT, "Not the same", "d"),
        Action(ONLY, "Merge only", "o", needs="parts"),
    )

    def __init__(self, given: Mapping[str, str] | None = None) -> None:
        super().__init__(given)
        # No filter, since the sheet may have no room for that group.
        if key := (given or {}).get("group"):
            if not re.fullmatch("[0-9a-f]{32}", key):
                raise PortalError(f"There is no group {listing([key])}.")
            self.scope["group"] = key

    def scopes(self) -> list[Selector]:
        options = {
            "likely": "Likely duplicates",
            "new": "New since the last run",
            "questions": "Answers that teach most",
            "unlikely": "Unlikely ones",
        }
        return [Selector("show", "Show", options)]

    def _groups(self) -> QuerySet[DuplicateGroup]:
        groups = DuplicateGroup.objects.undecided()
        if "group" in self.scope:
            return groups.filter(key=self.scope["group"])
        match self.scope["show"]:
            case "questions":
                return groups.filter(key__in=groups.filter(gain__gt=0).order_by("-gain", "key")[:QUESTIONS])
            case "unlikely":
                return groups.filter(confidence__lt=LIKELY)
            case "new" if since := Source.objects.aggregate(at=Max("published__started"))["at"]:
                return groups.likely().filter(found__gte=since)
        return groups.likely()

    @cached_property
    def _shares(self) -> list[tuple[str, int, int]]:
        """So that one type's many groups leave room for the others'."""
        counts = self._groups().values_list("type").annotate(size=Count("pk")).order_by("size", "type")
        return list(shares_of_rows(list(counts)))

    def pending(self) -> str:
        return Duplicates().pending()

    def version(self) -> object:
        return list(Comparison.objects.filter(topic=self.name).values_list("basis", "parts", "finished"))

    def omitted(self) -> str:
        return past_the_limit(sum(count for _, count, _ in self._shares), "the least likely")

    @cached_property
    def distinct_sources(self) -> list[tuple[str, list[str]]]:
        """For each top type, the sources that seem to have no duplicates of their own."""
        parts = Comparison.objects.filter(topic=self.name).values_list("parts", flat=True).first() or {}
        named = ((top, sorted(filter(None, part.get("distinct_sources", ())))) for top, part in parts.items())
        return sorted((top, sources) for top, sources in named if sources)

    def rows(self) -> Iterable[Row]:
        groups = self._groups().values_list(named=True)
        return map(row_of, chain(*(groups.filter(type=type)[:share] for type, _, share in self._shares)))

    def filters(self) -> list[Selector]:
        types = sorted(type for type, *_ in self._shares)
        return [Selector("type", "Type", {"": "Any type"} | {name: name for name in types})]

    def narrow(self, rows: list[Row], chosen: Mapping[str, str]) -> list[Row]:
        return [row for row in rows if row.property == type] if (type := chosen.get("type")) else rows

    def details(self, rows: Sequence[Row]) -> Mapping[str, Detail]:
        columns, details = Columns(id for row in rows for id in row.about.ids[:COMPARED]), {}
        for row in rows:
            ids, shown = row.about.ids, list(filter(None, map(columns.of, row.about.ids[:COMPARED])))
            context = side_by_side(shown) | {"more": len(ids[COMPARED:])}
            if len(ids) > 2:
                rests = (Answer(ONLY, parts=tuple(id for id in ids if id != each.id)) for each in shown)
                context["buttons"] = [
                    ("Take out", each.id, json.dumps(rest._asdict()))
                    for each, rest in zip(shown, rests, strict=True)
                ]
            evidence = render_to_string("linkage/differences.html", context)
            details[row.key] = Detail(record_url(ids[0]), evidence, parts=ids)
        return details

    def why_gone(self, keys: Sequence[str]) -> Mapping[str, str]:
        return dict.fromkeys(keys, "It was decided meanwhile, or its records are no longer grouped so.")

    def plan(self, rows: Sequence[Row]) -> Plan:
        part = Part(id for row in rows for id in row.about.ids)
        clusters, refused = identity.clusters_of(part), {}
        merges: dict[str, State] = {}
        distinctions: dict[str, State] = {}
        for row in rows:
            try:
                together, others = _sides(part, row)
                kept = [id for node in together for id in node.ids]
                # Those that are taken out of a group may still be the same as each other.
                apart = [[kept, node.ids] for node in others] if kept else [[node.ids for node in others]]
                told = {pair: True for sides in apart for pair in identity.distinguishing(sides)}
                _join(clusters, together)
            except PortalError as error:
                refused[row.key] = str(error)
                continue
            if together:
                merges |= identity.merging(part.fusion, together[0].id, (node.id for node in together[1:]))
            distinctions |= told
        summary = f"Duplicates of {listing([rows[0].subject])}: {rows[0].answer.action}" * (len(rows) == 1)
        return Plan({identity.KIND: distinctions, override_changes.KIND: merges}, refused, summary)


def row_of(group: Any) -> Row:
    """From a `DuplicateGroup`, or a named tuple of its columns."""
    likely = group.confidence >= LIKELY
    return Row(
        group.key,
        group.name,
        Answer(MERGE if likely else DIFFERENT),
        group.confidence if likely else 1 - group.confidence,
        ". ".join(group.reasons),
        actions=() if len(group.ids) > 2 else (MERGE, DIFFERENT),
        about=group,
        property=group.type,
        gain=group.gain,
    )


def _sides(part: Part, row: Row) -> tuple[list[Node], list[Node]]:
    """The records that an answer merges, and the rest of their group."""
    nodes = [node for id in row.about.ids if (node := part.node(id)) and node.id == id and not node.hidden]
    if len(nodes) < len(row.about.ids):
        raise PortalError("One of its records has been merged, hidden or withdrawn meanwhile.")
    if unknown := set(row.answer.parts).difference(clean(node.id) for node in nodes):
        raise PortalError(f"Its records have no id {listing(sorted(unknown))}.")
    together = [node for node in nodes if row.answer.action == MERGE or clean(node.id) in row.answer.parts]
    kept = {node.id for node in together}
    return together, [node for node in nodes if node.id not in kept]


def _join(clusters: Clusters, together: list[Node]) -> None:
    for node in together[1:]:
        if pair := clusters.obstacle(together[0].id, node.id):
            raise PortalError(f"It was decided that {identity.not_the_same(pair)}.")
        clusters.join(together[0].id, node.id)
