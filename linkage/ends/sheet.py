"""The sheet of missing ends: point each at a record, or ignore it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from django.db.models import Sum
from django.urls import reverse

from curation.cleaning.sheets import MOST_ROWS, past_the_limit
from curation.records.views.index_progress import PATIENCE
from curation.sheet.kinds import Action, Answer, Detail, Plan, Row, Selector, Sheet
from ingest.graph.edge_ends import MATCH, EdgeEnd, end_links
from ingest.graph.index.upkeep import catch_up
from ingest.graph.part import Part
from ingest.graph.stored import StoredGraph
from ingest.models import Note, Source
from kgportal.formats.placeholders import may_be_placeholder, without_scheme
from kgportal.wording import counted
from linkage.ends.changes import IGNORED, KIND, subject_for
from linkage.ends.missing import EndInUse, decided_ends, missing_ends
from linkage.ends.suggestions import Suggestion, suggestions
from mappings.history.log import by_whom, last_decisions
from mappings.models import Change, EdgeEntry, Term
from mappings.models.schema import Schema
from vocabularies.quality.junk import why_junk

POINT, IGNORE, REOPEN = "point", "ignore", "reopen"
LEAST_PROPOSED = 0.2
"""A less likely record is only offered."""


class About(NamedTuple):
    use: EndInUse
    suggestions: list[Suggestion]


@lru_cache(maxsize=2)
def _suggested(version: str, private: frozenset[str]) -> dict[EdgeEnd, list[Suggestion]]:
    """What has been worked out for one state of the records."""
    return {}


class EndSheet(Sheet):
    name = "ends"
    title = "Missing ends"
    intro = "What edges name and no record has. Point each at a record, or ignore it and its edges."
    subject = "End"
    aside = "linkage/ends/aside.html"
    actions: Sequence[Action] = (
        Action(POINT, "Point at", "m", needs="record"),
        Action(IGNORE, "Ignore", "i"),
    )
    empty = "No edge waits for a record."

    def __init__(self, given: Mapping[str, str] | None = None) -> None:
        super().__init__(given)
        self._behind, self._shows_decided = False, self.scope["show"] == "decided"
        if self._shows_decided:
            self.actions = (*self.actions, Action(REOPEN, "Reopen", "o"))
            self.empty = "No end has been decided."

    def scopes(self) -> list[Selector]:
        return [Selector("show", "Show", {"missing": "Missing ends", "decided": "Decided ends"})]

    def pending(self) -> str:
        """Meanwhile there are no rows: an end whose record is not indexed would seem to have none."""
        self._behind = not catch_up(PATIENCE)
        return "The graph's latest changes are being indexed." if self._behind else ""

    def version(self) -> object:
        return self._behind, StoredGraph().version, list(Source.objects.values_list("published"))

    def omitted(self) -> str:
        waiting = Source.objects.aggregate(edges=Sum("published__waiting_edges"))["edges"] or 0
        could_be_full = self._shows_decided or waiting * 2 > MOST_ROWS
        return past_the_limit(len(self._ends), "those with the fewest edges") if could_be_full else ""

    def rows(self) -> Iterable[Row]:
        ends, graph = self._ends[:MOST_ROWS], StoredGraph()
        known = _suggested(graph.version, frozenset(Schema.read().private))
        known |= suggestions(graph, [each.end for each in ends if each.end not in known])
        for each in ends:
            end = each.end
            if self._shows_decided:
                answer = Answer(POINT, record=each.decided) if each.decided else Answer(IGNORE)
                proposal = answer, 1.0, each.obstacle, ""
            else:
                proposal = _proposal(each, known[end])
            among = f"{end.type} by {' and '.join(json.loads(end.text)) if end.by == MATCH else 'id'}"
            about = About(each, known[end])
            yield Row(subject_for(end), end.in_words, *proposal, each.edges, about=about, property=among)

    def details(self, rows: Sequence[Row]) -> Mapping[str, Detail]:
        runs = dict(Source.objects.values_list("name", "published"))
        proposed = set(Change.objects.awaiting().filter(kind=KIND).values_list("subject", flat=True))
        details = {}
        for row in rows:
            use, suggested = row.about
            run, notes = runs[use.sources[0]], {"kind": Note.Kind.WAITING, "q": use.end.text}
            details[row.key] = Detail(
                reverse("ingest:run-notes", args=[run], query=notes) if use.obstacle else "",
                f"in {', '.join(use.sources)}",
                [Answer(POINT, record=each.id) for each in suggested],
                held="A proposal awaits an admin." if row.key in proposed else "",
                record_type=use.end.type,
            )
        return details

    def filters(self) -> list[Selector]:
        names = Source.objects.exclude(mapping__edge_entries=None).values_list("name", flat=True)
        return [Selector("source", "Source", {"": "Any source"} | {name: name for name in names})]

    def narrow(self, rows: list[Row], chosen: Mapping[str, str]) -> list[Row]:
        source = chosen.get("source")
        return [row for row in rows if source in row.about.use.sources] if source else rows

    def why_gone(self, keys: Sequence[str]) -> Mapping[str, str]:
        decisions = last_decisions(KIND, keys)
        return {key: f"Already decided{by_whom(each)}: {each.summary}." for key, each in decisions.items()}

    def plan(self, rows: Sequence[Row]) -> Plan:
        part = Part(row.answer.record for row in rows if row.answer.record)
        states: dict[str, str | None] = {}
        refused = {}
        for row in rows:
            use, id = row.about.use, row.answer.record
            state = None if row.answer.action == REOPEN else id or IGNORED
            node = part.node(id) if id else None
            if id and (node is None or node.hidden):
                refused[row.key] = f"No record has the id '{id}'."
            elif node and not part.fusion.schema.is_a(node.type, use.end.type):
                refused[row.key] = f"'{node.name}' has the type {node.type}, not {use.end.type}."
            elif state == use.decided:
                refused[row.key] = "It is decided so already."
            else:
                states[row.key] = state
        return Plan({KIND: states}, refused, _summary([row for row in rows if row.key in states]))

    def waiting_values(self) -> int:
        """How many values at which edges end have no concept yet."""
        terms = Term.objects.used().filter(field__in=EdgeEntry.objects.values("end_field"))
        waiting = terms.exclude(state=Term.State.IGNORED).exclude(id__in=end_links().values("term"))
        return waiting.values("key").distinct().count()

    @cached_property
    def _ends(self) -> list[EndInUse]:
        if self._behind:
            return []
        return decided_ends() if self._shows_decided else missing_ends()


def _proposal(use: EndInUse, suggested: Sequence[Suggestion]) -> tuple[Answer, float, str, str]:
    """An answer with its confidence, reason and family."""
    best, texts = next(iter(suggested), None), [without_scheme(text) for text in use.end.values]
    junk = all(may_be_placeholder(text) or why_junk(text) for text in texts)
    if best and best.confidence >= (0.8 if junk else LEAST_PROPOSED):
        family = "Spelled as a record has it" if best.confidence >= 0.75 else "Perhaps"
        return Answer(POINT, record=best.id), best.confidence, best.reason, family
    if junk:
        return Answer(IGNORE), 0.9, "It names nothing", "Placeholders"
    return Answer(IGNORE), LEAST_PROPOSED - 0.01, use.obstacle, "No likely record"


def _summary(rows: Sequence[Row]) -> str:
    if len(rows) != 1:
        edges = counted(sum(row.uses or 0 for row in rows), "edge")
        return f"Decide on {counted(len(rows), 'end')} of {edges}"
    [row] = rows
    action, target = row.answer.action.capitalize(), row.answer.record
    return f"{action} the end “{row.subject[:80]}”{f' at {target[:80]}' if target else ''}"
