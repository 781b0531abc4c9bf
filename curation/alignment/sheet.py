"""The sheet on which two vocabularies are aligned."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice

from curation.alignment.changes import WORDS, check, ends_of, states_of
from curation.alignment.proposals import Matches
from curation.cleaning.fixes import LEAVE, dismissed
from curation.cleaning.sheets import MOST_ROWS, SurveySheet, past_the_limit, vocabulary_options
from curation.cleaning.surveys import digest
from curation.sheet.kinds import Action, Answer, Plan, Row, Selector
from kgportal.errors import PortalError
from mappings.history.log import combined
from vocabularies.alignments import Match, matches_between
from vocabularies.models import StoredFinding, Vocabulary

_RELATIONS = {word: relation for relation, word in WORDS.items()}


class AlignmentSheet(SurveySheet):
    name = "align"
    title = "Align"
    intro = "The concepts of one vocabulary, each with its likeliest match in another. Neither is changed."
    empty = "Nothing is left to match. Choose two different vocabularies."
    aside = "curation/alignment/aside.html"
    actions = (
        Action("exact", "Exact match", "m", needs="concepts"),
        Action("close", "Close match", "c", needs="concepts"),
        Action("broad", "Broader match", "b", needs="concepts"),
        Action("narrow", "Narrower match", "w", needs="concepts"),
        Action("related", "Related match", "r", needs="concepts"),
        Action(LEAVE, "No match", "i"),
    )

    def __init__(self, given: Mapping[str, str] | None = None) -> None:
        super().__init__(given)
        if not (given or {}).get("to"):
            own = self.scope["vocabulary"]
            self.scope["to"] = min(vocabulary_options().keys() - {own}, default=own)

    def scopes(self) -> list[Selector]:
        codes = vocabulary_options()
        return [
            Selector("vocabulary", "Vocabulary", codes),
            Selector("to", "Align with", dict(sorted(codes.items()))),
            Selector("show", "Show", {"proposed": "Unmatched", "stored": "Stored matches"}),
        ]

    @cached_property
    def target(self) -> Vocabulary:
        return Vocabulary.objects.get(code=self.scope["to"])

    @cached_property
    def stored(self) -> list[Match]:
        return matches_between(self.vocabulary, self.target)

    @property
    def proposing(self) -> bool:
        return self.scope["show"] == "proposed" and self.vocabulary != self.target

    def topic(self) -> Matches:
        return Matches(self.vocabulary, self.target.code)

    def preferred(self) -> Vocabulary:
        return self.target

    def held(self) -> str:
        return ""

    def pending(self) -> str:
        return super().pending() if self.proposing else ""

    def version(self) -> object:
        return super().version() if self.proposing else None

    def rows(self) -> Iterable[Row]:
        return islice(self._proposed() if self.proposing else self._stored(), MOST_ROWS)

    def omitted(self) -> str:
        if not self.proposing:
            return past_the_limit(len(self.stored), "the last, which the SSSOM file has")
        if self.findings().count() <= MOST_ROWS:
            return ""
        matched = {match.subject for match in self.stored}
        subjects = self.findings().values_list("concepts", flat=True)
        return past_the_limit(sum(uris[0] not in matched for uris in subjects))

    def _proposed(self) -> Iterable[Row]:
        matched = {match.subject for match in matches_between(self.vocabulary, self.target)}
        for each in self.findings().values_list(named=True)[: MOST_ROWS + len(matched)]:
            if each.concepts[0] not in matched:
                action, uri = each.fix["action"], each.fix.get("concept")
                answer = Answer(WORDS[action], (uri,)) if uri else Answer(LEAVE)
                family = each.reason if each.confidence >= 0.9 or not uri else ""
                yield Row(each.key, each.label, answer, each.confidence, each.reason, family, about=each)

    def _stored(self) -> Iterable[Row]:
        matches = matches_between(self.vocabulary, self.target)
        labels = dict(self.vocabulary.concepts.values_list("uri", "label"))
        for subject, relation, object in matches:
            answer, about = Answer(WORDS[relation], (object,)), StoredFinding(concepts=[subject, object])
            yield Row(digest(subject, object), labels[subject], answer, 1, "It is stored", about=about)

    def alternatives(self, row: Row) -> Sequence[Answer]:
        action = "close" if row.answer.action == LEAVE else row.answer.action
        return [Answer(action, (uri,)) for uri in row.about.concepts[1:]]

    def plan(self, rows: Sequence[Row]) -> Plan:
        wanted = {
            row.key: [
                Match(row.about.concepts[0], _RELATIONS[row.answer.action], uri)
                for uri in row.answer.concepts
            ]
            for row in rows
            if row.answer.action != LEAVE
        }
        concepts = ends_of(match for matches in wanted.values() for match in matches)
        refused = {}
        for key, matches in wanted.items():
            try:
                for match in matches:
                    check(match, concepts)
            except PortalError as error:
                refused[key] = str(error)
        rows = [row for row in rows if row.key not in refused]
        new = {"match": states_of(match for row in rows for match in wanted.get(row.key, ()))}
        if self.proposing:
            return Plan(combined(new, dismissed(rows)), refused)
        old = states_of(Match(row.about.concepts[0], "", row.about.concepts[1]) for row in rows)
        return Plan(combined({"match": old}, new), refused)
