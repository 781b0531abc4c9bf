"""The sheet of concepts for the records that have none."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from django.db.models import Count, QuerySet, Sum
from django.utils.text import Truncator

from curation.cleaning.fixes import LEAVE, dismissed
from curation.edits.holdings import Holdings, Texts
from curation.proposed_concepts.survey import MOST_RECORDS, MissingConcepts
from curation.records.corrections import concept_labels
from curation.records.override_changes import KIND
from curation.sheet.kinds import Action, Answer, Detail, Plan, Row, Selector, Sheet
from ingest.graph.links import record_url
from ingest.graph.overrides import Aspect, of_nodes
from ingest.graph.part import Part
from kgportal.db.bulk import each_of
from kgportal.errors import NotReadyError, PortalError
from mappings.history.log import combined
from mappings.models import KEYWORD, NAME, NodeType, Property, Term
from vocabularies.models import Concept, StoredFinding

ADD = "add"


class MissingConceptSheet(Sheet):
    name = "concepts"
    title = "Missing concepts"
    intro = (
        "Records that have no concept under a property, each with what its text and similar records suggest."
    )
    subject = "Record"
    empty = "No record that lacks this property has a likely concept."
    actions = (Action(ADD, "Add", "m", needs="concepts"), Action(LEAVE, "Leave", "i"))

    def scopes(self) -> list[Selector]:
        """The first is one that sources fill."""
        names = Property.objects.exclude(vocabularies=None).filter(active=True).values_list("name", flat=True)
        filled = set(
            Term.objects.used().order_by().values_list("field__property__name", flat=True).distinct()
        )
        ordered = sorted(names, key=lambda name: (name not in filled, name == KEYWORD, name))
        return [Selector("property", "Property", {name: name for name in ordered})]

    @cached_property
    def _topic(self) -> MissingConcepts:
        return MissingConcepts.of(Property.objects.get(name=self.scope["property"]))

    def pending(self) -> str:
        return self._pending

    @cached_property
    def _pending(self) -> str:
        try:
            if self.scope["property"]:
                self._topic.findings()
        except NotReadyError as error:
            return str(error)
        return ""

    def _findings(self) -> QuerySet[StoredFinding]:
        """Every decision on a record starts a new survey. The last one's rows stay meanwhile."""
        return self._topic.stored() if self.scope["property"] else StoredFinding.objects.none()

    def version(self) -> object:
        return self._findings().aggregate(Count("pk"), Sum("pk"))

    def omitted(self) -> str:
        if self._findings().count() < MOST_RECORDS:
            return ""
        return (
            f"These are the first {MOST_RECORDS:,} records by id. Any others appear as rows leave the sheet."
        )

    def rows(self) -> Iterable[Row]:
        found = [*self._findings().values_list(named=True)]
        overrides = of_nodes({each.fix["record"] for each in found}, Aspect.VALUE)
        corrected = set(overrides.filter(property=self.scope["property"]).values_list("node", flat=True))
        firsts = Concept.objects.filter(uri__in=each_of({each.concepts[0] for each in found}))
        labels = dict(firsts.values_list("uri", "label"))
        for each in found:
            if each.fix["record"] not in corrected:
                answer = Answer(ADD, tuple(each.concepts[: each.fix["concepts"]]))
                family = labels.get(each.concepts[0], "")
                yield Row(each.key, each.label, answer, each.confidence, each.reason, family, about=each)

    def filters(self) -> list[Selector]:
        types = NodeType.objects.filter(name__in=set(self._findings().values_list("fix__type", flat=True)))
        return [Selector("type", "Type", {"": "Any type"} | {each.name: each.name for each in types})]

    def narrow(self, rows: list[Row], chosen: Mapping[str, str]) -> list[Row]:
        return (
            [row for row in rows if row.about.fix["type"] == chosen["type"]] if chosen.get("type") else rows
        )

    def details(self, rows: Sequence[Row]) -> Mapping[str, Detail]:
        if not rows:
            return {}
        part, details = Part(row.about.fix["record"] for row in rows), {}
        prefer = list(self._topic.property.vocabularies.values_list("pk", flat=True))
        for row in rows:
            shown = node.values.shown if (node := part.node(id := row.about.fix["record"])) else {}
            text = max((text for name in shown.keys() - {NAME} for text in shown[name]), key=len, default="")
            others = [Answer(ADD, (uri,)) for uri in row.about.concepts]
            alternatives = others[1:] if row.about.fix["concepts"] == 1 else others
            details[row.key] = Detail(record_url(id), Truncator(text).chars(160), alternatives, prefer)
        return details

    def plan(self, rows: Sequence[Row]) -> Plan:
        adding = {row.about.fix["record"]: row for row in rows if row.answer.action == ADD}
        holdings, refused = Holdings(adding, self._topic.property), {}
        unfit = {uris: self._why_unfit(uris) for uris in {row.answer.concepts for row in adding.values()}}
        wanted: dict[str, Texts] = {}
        for id, row in adding.items():
            if (lead := holdings.merges.lead(id)) not in holdings.types:
                refused[row.key] = "No source has this record any more."
            elif lead in holdings.filled:
                refused[row.key] = f"It has got a concept under {self._topic.property} meanwhile."
            elif unfit[row.answer.concepts]:
                refused[row.key] = unfit[row.answer.concepts]
            else:
                wanted[lead] = wanted.get(lead, frozenset()).union(row.answer.concepts)
        return Plan(combined({KIND: holdings.giving(wanted)}, dismissed(rows)), refused)

    def _why_unfit(self, uris: Sequence[str]) -> str:
        try:
            concept_labels(self._topic.property, list(uris), set())
        except PortalError as error:
            return str(error)
        return ""
