"""The queue as a sheet: each waiting value with its recommendation."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlencode

from django.db.models import Sum, TextField
from django.db.models.functions import Cast
from django.urls import reverse

from curation.recommendations import learning
from curation.recommendations.families import in_words, pattern_of
from curation.recommendations.upkeep import keep_up
from curation.review.filters import Filter
from curation.review.items import QueueItem, described, things_keyed
from curation.review.recommended import recommendations
from curation.sheet.kinds import Action, Answer, Detail, Plan, Row, Selector, Sheet
from ingest.models import Source
from kgportal.db.bulk import batched, each_of
from kgportal.text import key_of
from mappings.decisions.batches import Batch, Item, NewPattern
from mappings.decisions.splits import parts_of
from mappings.decisions.verdicts import Verdict
from mappings.history.conflicts import candidate_subject
from mappings.history.kinds import subject_of
from mappings.history.log import by_whom, last_decisions
from mappings.language.patterns import RulePatterns
from mappings.models import (
    KEYWORD,
    Calibration,
    Change,
    Decision,
    Link,
    Property,
    Recommendation,
    Rule,
    Table,
    Term,
)
from mappings.resolution.table_scope import terms_of
from mappings.suggestions.authorities import services_notice
from vocabularies.models import Concept

_COLUMNS = (
    *("id", "concept", "concept__uri", "concept__key", "term", "term__state", "value", "property", "uses"),
    *("action", "ids", "texts", "confidence", "reason", "family"),
)
_WORTH_SHOWING = 0.01
_OF_WAITING_VALUES = ("map", "reject", "split")


class About(NamedTuple):
    recommendation: int
    candidate: int | None
    term: int | None

    @property
    def queue_key(self) -> str:
        return f"c{self.candidate}" if self.candidate else f"v{self.term}"


class QueueSheet(Sheet):
    """A row's key is a candidate's URI, or the subject of the rule that would decide its value."""

    name = "queue"
    title = "Waiting values"
    intro = "Each waiting value, with what the portal would do. Tick it or change it, then apply."
    empty = "No value waits for a decision."
    aside = "curation/review/sheet.html"
    actions = (
        Action("map", "Map to", "m", needs="concepts"),
        Action("approve", "Approve", "a", may_have="label"),
        Action("reject", "Reject", "r"),
        Action("split", "Split into", "l", needs="parts"),
    )

    def pending(self) -> str:
        return keep_up()

    def rows(self) -> list[Row]:
        return self._listed()[0]

    def version(self) -> object:
        # The stamp moves only once all are worked out, and the sums meanwhile.
        stamp = Calibration.objects.values_list("stamp", flat=True).first()
        return stamp, Recommendation.objects.aggregate(Sum("pk"), Sum("confidence"))

    def track_record(self) -> list[learning.Band]:
        return [band for band in learning.track_record() if band.decided]

    def services(self) -> str:
        return services_notice()

    def proposed(self) -> int:
        """How many rows are left out, since a proposal for them awaits an admin."""
        return self._listed()[1] if Change.objects.awaiting().exists() else 0

    def _listed(self) -> tuple[list[Row], int]:
        # Decoding the JSON in one piece takes a tenth of the time that Django needs, cell by cell.
        stored = recommendations(Filter()).annotate(
            ids=Cast("concepts", TextField()), texts=Cast("parts", TextField())
        )
        found = list(stored.order_by().values_list(*_COLUMNS, named=True))
        options = json.loads(f"[{','.join(f'[{each.ids},{each.texts}]' for each in found)}]")
        uris = _uris({id for ids, _ in options for id in ids})
        proposed = set(Change.objects.awaiting().values_list("subject", flat=True))
        rows = []
        for each, (ids, parts) in zip(found, options, strict=True):
            key = each.concept__uri or subject_of(f"@{each.property}", Rule.Match.EXACT, each.value)
            if key in proposed or (proposed and candidate_subject(each.concept__key or "") in proposed):
                continue
            concepts = tuple([uris[id] for id in ids if id in uris])
            rows.append(
                Row(
                    key,
                    each.value,
                    Answer(each.action, concepts, "", tuple(parts)),
                    each.confidence,
                    each.reason,
                    each.family,
                    each.uses,
                    actions=_OF_WAITING_VALUES if each.term__state in Term.WAITING else (),
                    about=About(each.id, each.concept, each.term),
                    property=each.property,
                )
            )
        return rows, len(found) - len(rows)

    def details(self, rows: Sequence[Row]) -> dict[str, Detail]:
        terms = Term.objects.in_bulk([row.about.term for row in rows if not row.about.candidate])
        matched = Link.objects.filter(term__in=terms).select_related("concept__vocabulary")
        hidden = {link.term_id: link.concept for link in matched}
        queue, details, others = reverse("curation:review"), {}, _alternatives(rows)
        for row in rows:
            detail = details[row.key] = Detail(
                url=f"{queue}?{urlencode({'q': row.subject[:200], 'at': row.about.queue_key})}",
                alternatives=others.get(row.about.recommendation, ()),
                prefer=self._vocabularies.get(row.property, ()),
                parts=parts_of(row.subject),
            )
            if concept := hidden.get(row.about.term):
                detail.url = concept.get_absolute_url()
                detail.evidence = f"· now “{concept}” of {concept.vocabulary.code}, which approving keeps"
            elif term := terms.get(row.about.term):
                detail.evidence = f"· {term.get_state_display().lower()}"
        return details

    @cached_property
    def _vocabularies(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for name, vocabulary in Property.objects.exclude(vocabularies=None).values_list(
            "name", "vocabularies"
        ):
            found.setdefault(name, []).append(vocabulary)
        return found

    def filters(self) -> list[Selector]:
        properties = Property.objects.filter(kind="concept", fields__active=True).distinct().order_by("name")
        sources = Source.objects.order_by("name")
        return [
            Selector("property", "Property", {"": "Any property", **{p.name: p.name for p in properties}}),
            Selector("source", "Source", {"": "Any source", **{s.name: s.name for s in sources}}),
        ]

    def narrow(self, rows: list[Row], chosen: Mapping[str, str]) -> list[Row]:
        if property := chosen.get("property"):
            rows = [row for row in rows if row.property == property]
        if (wanted := Filter.read({name: chosen.get(name) for name in ("source", "run")})).narrows():
            ids = set(recommendations(wanted).order_by().values_list("id", flat=True))
            rows = [row for row in rows if row.about.recommendation in ids]
        return rows

    def adapted(self, row: Row, answer: Answer) -> Answer:
        """When a family is mapped to one of its own candidates, that one is approved."""
        return Answer("approve") if answer == Answer("map", (row.key,)) else answer

    def offer(self, family: Sequence[Row]) -> Row | None:
        answer, count = Counter(row.answer for row in family).most_common(1)[0]
        if answer.action not in ("map", "reject") or count * 2 <= len(family):
            return None
        agreeing = [row for row in family if row.answer == answer]
        # The rule goes where the rows' own rules go, so that those of the exceptions come before it.
        tables = {KEYWORD if row.about.candidate else row.property for row in agreeing}
        if len(tables) > 1 or not (pattern := pattern_of([row.subject for row in agreeing])):
            return None
        patterns = RulePatterns([pattern])
        if any(row.answer.action == "approve" and patterns.first(row.subject) for row in family):
            return None
        key = subject_of(f"@{min(tables)}", Rule.Match.PATTERN, pattern)
        return Row(key, in_words(pattern), answer, 1.0, rule=True)

    def reach(self, rule: Row, ticked: Sequence[Row]) -> list[str]:
        name, _, pattern = json.loads(rule.key)
        table = Table(name=name, property=Property.objects.filter(name=name[1:]).first())
        table = Table.objects.filter(name=name).first() or table
        decided = {key_of(row.subject) for row in ticked if row.answer.action != "approve"}
        patterns = RulePatterns([pattern])
        unruled = terms_of(table).filter(rule=None).values_list("text", "key")
        return sorted({text for text, key in unruled if key not in decided and patterns.first(text)})

    def why_gone(self, keys: Sequence[str]) -> dict[str, str]:
        subjects = {key: key for key in keys}
        for some in batched(keys):
            lookups = Concept.objects.filter(uri__in=some).values_list("uri", "key")
            subjects |= {candidate_subject(lookup): uri for uri, lookup in lookups}
        decisions = last_decisions("rule", subjects) | last_decisions("concept", keys)
        reasons = {
            subjects[name]: f"It was decided{by_whom(each)}: {each}." for name, each in decisions.items()
        }
        for some in batched(subjects):
            for change in Change.objects.awaiting().filter(subject__in=some).select_related("decision"):
                reasons[subjects[change.subject]] = _awaits(change.decision)
        return reasons

    def plan(self, rows: Sequence[Row]) -> Plan:
        refused = _held_by_proposals([row for row in rows if not row.rule])
        items = {_item(row): row for row in rows if row.key not in refused}
        batch = Batch(
            {
                item: Verdict(answer.action, concepts=answer.concepts, label=answer.label, parts=answer.parts)
                for item, row in items.items()
                for answer in [row.answer]
            }
        )
        return Plan(batch.edits, refused | {items[item].key: why for item, why in batch.refused.items()})


def _alternatives(rows: Sequence[Row]) -> dict[int, list[Answer]]:
    """By the id of a row's recommendation."""
    stored = Recommendation.objects.only("action", "concepts", "evidence")
    found = list(stored.filter(pk__in=each_of([row.about.recommendation for row in rows])))
    advice = [
        [each for each in some if each.confidence >= _WORTH_SHOWING] for some in learning.alternatives(found)
    ]
    uris = _uris({id for some in advice for each in some for id in each.concepts})
    return {
        recommendation.pk: [
            Answer(each.action, tuple(uris[id] for id in each.concepts), parts=tuple(each.parts))
            for each in some
            if uris.keys() >= set(each.concepts)
        ]
        for recommendation, some in zip(found, advice, strict=True)
    }


def _item(row: Row) -> Item:
    if row.rule:
        table, _, pattern = json.loads(row.key)
        return NewPattern(table, pattern)
    return row.key if row.about.candidate else (row.property, row.subject)


def _held_by_proposals(rows: Sequence[Row]) -> dict[str, str]:
    """A proposal may decide a value in other tables than the sheet would."""
    held: dict[str, str] = {}
    for some in batched(rows if Change.objects.awaiting().exists() else ()):
        keys = {row.about.queue_key: row.key for row in some}
        items = described([QueueItem(thing, 0) for thing in things_keyed(list(keys))])
        held |= {keys[item.key]: _awaits(item.proposal) for item in items if item.proposal}
    return held


def _awaits(proposal: Decision) -> str:
    return f"Proposal {proposal.pk}, made{by_whom(proposal)}, is about it and awaits an admin."


def _uris(ids: set[int]) -> dict[int, str]:
    return dict(Concept.objects.filter(pk__in=each_of(ids)).values_list("id", "uri"))
