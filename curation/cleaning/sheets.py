"""The sheets of a vocabulary's problems, and of parents for its concepts."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain

from django.db.models import Count, QuerySet, Sum
from django.template.loader import render_to_string

from curation.cleaning.fixes import LEAVE, plan_fixes
from curation.cleaning.parents import Parents
from curation.cleaning.problems import Problems
from curation.cleaning.surveys import Topic
from curation.sheet.kinds import Action, Answer, Detail, Plan, Row, Selector, Sheet
from kgportal.errors import NotReadyError
from mappings.suggestions.paths import paths_of
from vocabularies.models import KEYWORD_VOCABULARY, Concept, StoredFinding, Vocabulary
from vocabularies.quality.findings import Kind

MOST_ROWS = 20_000

TITLES: dict[str, str] = {
    Kind.UNLABELLED: "No label",
    Kind.MARKUP: "Markup or damage in a label",
    Kind.JUNK: "Junk",
    Kind.DUPLICATE: "Duplicates",
    Kind.DOUBLE: "Doubles of closed concepts",
    Kind.CYCLE: "Cycles",
    Kind.REDUNDANT: "Redundant links",
    Kind.CLASH: "Clashing links",
    Kind.PREFERRED: "Several preferred labels",
    Kind.OVERLAP: "Overlapping labels",
    Kind.UNUSED: "Unused",
}
_LEAVE = Action(LEAVE, "Leave", "i")


def _actions(kind: str, proposed: str, uses: int) -> tuple[str, ...]:
    """Only those that bear on the problem, since each is a button on its row."""
    if kind in (Kind.JUNK, Kind.UNUSED):
        return "label", "merge", "deprecate", "reject" if uses else "delete", LEAVE
    if kind in (Kind.UNLABELLED, Kind.MARKUP):
        return "label", "merge", "deprecate" if uses else "delete", LEAVE
    return proposed, LEAVE


def past_the_limit(count: int, which: str = "the least sure") -> str:
    """What a sheet says of the rows that it has no room for."""
    if count <= MOST_ROWS:
        return ""
    return (
        f"A sheet holds {MOST_ROWS:,} rows, so this one leaves out {count - MOST_ROWS:,}: {which}. "
        "They appear as rows leave the sheet."
    )


def shares_of_rows(counts: Sequence[tuple[str, int]]) -> Iterator[tuple[str, int, int]]:
    """Each kind of row with its count, and how many of those a sheet has room for. Give the rarest first."""
    room = MOST_ROWS
    for place, (kind, count) in enumerate(counts):
        room -= (share := min(count, room // (len(counts) - place)))
        yield kind, count, share


def vocabulary_options() -> dict[str, str]:
    codes = Vocabulary.objects.values_list("code", flat=True)
    return {code: code for code in sorted(codes, key=lambda code: code != KEYWORD_VOCABULARY)}


class SurveySheet(Sheet):
    """A sheet with a row for each finding of a survey, which the row is `about`."""

    subject = "Concept"

    @abstractmethod
    def topic(self) -> Topic: ...

    def scopes(self) -> list[Selector]:
        return [Selector("vocabulary", "Vocabulary", vocabulary_options())]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.objects.get(code=self.scope["vocabulary"])

    def findings(self) -> QuerySet[StoredFinding]:
        try:
            return self.topic().findings()
        except NotReadyError:
            return StoredFinding.objects.none()

    def version(self) -> object:
        return self.findings().aggregate(Count("pk"), Sum("pk"))

    def pending(self) -> str:
        try:
            self.topic().findings()
        except NotReadyError as error:
            return str(error)
        return ""

    def omitted(self) -> str:
        return past_the_limit(self.findings().count())

    def alternatives(self, row: Row) -> Sequence[Answer]:
        return ()

    def preferred(self) -> Vocabulary:
        """Where the concept picker looks first."""
        return self.vocabulary

    def held(self) -> str:
        closed = self.vocabulary.closed
        return f"{self.vocabulary.code} is closed: it changes only with a new version." if closed else ""

    def details(self, rows: Sequence[Row]) -> Mapping[str, Detail]:
        uris = {uri for row in rows for uri in (row.about.concepts[0], *row.answer.concepts[:1])}
        concepts = Concept.objects.select_related("vocabulary").in_bulk(uris, field_name="uri")
        paths = paths_of([concept.pk for concept in concepts.values()])
        details, prefer, held = {}, [self.preferred().pk], self.held()
        for row in rows:
            shown = [
                concepts[uri] for uri in (row.about.concepts[0], *row.answer.concepts[:1]) if uri in concepts
            ]
            told = [(each, paths[each.pk]) for each in shown if each.definition or paths[each.pk]]
            namesakes = shown if len({each.label for each in shown}) < len({*shown}) else []
            context = {"told": told, "namesakes": namesakes}
            evidence = (
                render_to_string("curation/cleaning/evidence.html", context) if told or namesakes else ""
            )
            url = shown[0].get_absolute_url() if shown else ""
            details[row.key] = Detail(url, evidence, self.alternatives(row), prefer, held=held)
        return details

    def plan(self, rows: Sequence[Row]) -> Plan:
        if held := self.held():
            return Plan({}, dict.fromkeys((row.key for row in rows), held))
        return plan_fixes(rows)


class ProblemSheet(SurveySheet):
    name = "problems"
    title = "Problems"
    intro = "What is wrong with a vocabulary, each with the fix that the portal proposes."
    empty = "This vocabulary has no problems."
    actions = (
        Action("label", "Label it", "l", needs="label"),
        Action("merge", "Merge into", "m", needs="concepts", one_concept=True),
        Action("deprecate", "Deprecate", "d"),
        Action("delete", "Delete", "r"),
        Action("reject", "Unlink and delete", "z"),
        Action("remove", "Remove the link or label", "o"),
        _LEAVE,
    )

    def topic(self) -> Problems:
        return Problems(self.vocabulary)

    def scopes(self) -> list[Selector]:
        # Most concepts of most vocabularies are unused, and would bury the faults.
        return [
            *super().scopes(),
            Selector("show", "Show", {"faults": "Faults", "unused": "Unused concepts"}),
        ]

    def _shares(self) -> Iterator[tuple[str, int, int]]:
        """Each kind, its findings, and how many get a row. A rare kind is whole, however many others have."""
        counts = self.findings().order_by().values_list("kind").annotate(size=Count("pk")).order_by("size")
        kinds = [each for each in counts if (each[0] == Kind.UNUSED) == (self.scope["show"] == "unused")]
        return shares_of_rows(kinds)

    def omitted(self) -> str:
        shares = list(self._shares())
        cut = [f"{count - share:,} of “{TITLES[kind]}”" for kind, count, share in shares if share < count]
        return past_the_limit(sum(count for _, count, _ in shares), f"the least sure {', '.join(cut)}")

    def rows(self) -> Iterable[Row]:
        found, uses = self.findings().values_list(named=True), self.topic().uses()
        for each in chain.from_iterable(found.filter(kind=kind)[:share] for kind, _, share in self._shares()):
            fix = each.fix
            answer = Answer(
                fix["action"], (fix["concept"],) if "concept" in fix else (), fix.get("label", "")
            )
            # These kinds have few reasons, and rows with the same one are checked at a glance.
            family = TITLES[each.kind]
            if each.kind in (Kind.UNLABELLED, Kind.JUNK, Kind.DUPLICATE, Kind.DOUBLE):
                family += f": {each.reason}"
            count = uses.get(each.concepts[0], 0)
            actions, reason = _actions(each.kind, answer.action, count), each.reason
            if answer.action == "deprecate" and count:
                reason += ". Its records keep their link"
            yield Row(each.key, each.label, answer, each.confidence, reason, family, count, actions, each)

    def filters(self) -> list[Selector]:
        return [
            Selector(
                "kind",
                "Problem",
                {"": "Any problem"} | {str(kind): TITLES[kind] for kind in Kind if kind != Kind.UNUSED},
            )
        ]

    def narrow(self, rows: list[Row], chosen: Mapping[str, str]) -> list[Row]:
        return [row for row in rows if row.about.kind == chosen["kind"]] if chosen.get("kind") else rows

    def alternatives(self, row: Row) -> Sequence[Answer]:
        """Merging a concept into itself keeps it, and merges its duplicate instead."""
        return [Answer("merge", (row.about.concepts[0],))] if row.about.kind == Kind.DUPLICATE else ()


class ParentSheet(SurveySheet):
    name = "parents"
    title = "Parents"
    intro = "Concepts that have no parent, each with the likeliest one."
    empty = "No concept without a parent has a likely one."
    actions = (Action("move", "Put under", "m", needs="concepts"), _LEAVE)

    def topic(self) -> Parents:
        return Parents(self.vocabulary)

    def rows(self) -> Iterable[Row]:
        for each in self.findings().values_list(named=True)[:MOST_ROWS]:
            answer = Answer("move", (each.fix["concept"],))
            yield Row(
                each.key, each.label, answer, each.confidence, each.reason, each.fix["label"], about=each
            )

    def alternatives(self, row: Row) -> Sequence[Answer]:
        return [Answer("move", (uri,)) for uri in row.about.concepts[1:]]
