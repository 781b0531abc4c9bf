"""Many items, each with a verdict of its own, as the edits of one decision.

The result is what deciding them one by one would give, in a fixed number of queries for each thousand. An
item that cannot be decided is left out with its reason, so that it does not hold up the others.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from django.db.models import F, Max

from kgportal.db.bulk import batched
from kgportal.errors import PortalError
from kgportal.text import clean, key_of
from mappings.decisions.approvals import taken_labels, with_variants
from mappings.decisions.candidates import concepts_by_uri, redirections, require_others
from mappings.decisions.splits import check_parts, require_resolved
from mappings.decisions.values import WaitingValue, rules_for_terms
from mappings.decisions.verdicts import Action, Verdict
from mappings.history.concepts import Concepts
from mappings.history.conflicts import Conflict, deciding_rules, revival_of
from mappings.history.kinds import State
from mappings.history.log import Edits, combined, conflict_error
from mappings.history.table_entries import TableEntry
from mappings.language.patterns import RulePatterns
from mappings.models import Field, Link, Rule, Table, Term
from mappings.resolution.resolver import Resolver
from mappings.resolution.terms import with_candidates
from vocabularies.concept_states import with_label
from vocabularies.models import Concept, Vocabulary


@dataclass(frozen=True)
class NewPattern:
    """A pattern to add at the end of a table."""

    table: str
    text: str


Item = str | WaitingValue | NewPattern
"""A text is a candidate's URI."""


class Batch:
    """Make it under `Project.lock()`: like a single split, it makes a candidate for each unknown part."""

    def __init__(self, verdicts: Mapping[Item, Verdict]) -> None:
        self.refused: dict[Item, str] = {}
        self._verdicts = verdicts
        named = {uri for verdict in verdicts.values() for uri in verdict.concepts}
        self._concepts = concepts_by_uri(named | {item for item in verdicts if isinstance(item, str)})
        self._terms = _open_terms([item for item in verdicts if isinstance(item, tuple)])
        self._goals: dict[Item, list[str]] = {}
        """The concepts that each item's values go to."""
        self._approved: dict[str, State] = {}
        self._check()
        self._approve()
        self._split()
        self._follow()
        self.edits = self._edits()

    def _with(self, action: str) -> list[Item]:
        return [
            item
            for item, each in self._verdicts.items()
            if each.action == action and item not in self.refused
        ]

    @contextmanager
    def _refusing(self, *items: Item) -> Iterator[None]:
        try:
            yield
        except PortalError as error:
            self.refused |= dict.fromkeys(items, str(error))

    def _check(self) -> None:
        settled = deciding_rules(self._concepts.values())
        for item, verdict in self._verdicts.items():
            with self._refusing(item):
                goals = [self._concepts[uri] for uri in verdict.concepts]
                if gone := next((goal for goal in goals if goal in settled), None):
                    raise conflict_error(revival_of(gone, settled[gone]))
                if isinstance(item, str):
                    if (concept := self._concepts.get(item)) is None or not concept.candidate:
                        raise PortalError("It is no longer a candidate.")
                    if concept in settled:
                        raise conflict_error(Conflict("It was already decided", settled[concept].decision))
                    require_others([concept], goals)
                elif isinstance(item, tuple) and item not in self._terms:
                    raise PortalError("It no longer waits.")
                elif isinstance(item, tuple) and verdict.action == Action.APPROVE:
                    self._goals[item] = _confirmed(self._terms[item][0], verdict)
                if verdict.action in (Action.MAP, Action.REJECT):
                    self._goals[item] = list(verdict.concepts)

    def _approve(self) -> None:
        """Candidates that are given one label become one concept, with the others as its synonyms."""
        groups: dict[tuple[Vocabulary, str], list[Concept]] = defaultdict(list)
        candidates = [self._concepts[item] for item in self._with(Action.APPROVE) if isinstance(item, str)]
        given = {each: clean(self._verdicts[each.uri].label) or each.label for each in candidates}
        for each in sorted(candidates, key=lambda each: (given[each] != each.label, -each.uses, each.uri)):
            groups[each.vocabulary, key_of(given[each])].append(each)
        states = Concepts().read([head.uri for head, *_ in groups.values()])
        taken = {
            home: taken_labels({label for each, label in given.items() if label != each.label}, home)
            for home in {home for home, _ in groups}
        }
        for (home, _), (head, *variants) in groups.items():
            with self._refusing(head.uri, *(each.uri for each in variants)):
                if home.closed:
                    raise PortalError(f"It cannot be approved: {home.code} is closed.")
                state = states[head.uri] | {"status": Concept.Status.ACTIVE.value}
                if (label := given[head]) != head.label:
                    if label in taken[home]:
                        raise PortalError(taken[home][label])
                    state = with_label(state, label)
                self._approved[head.uri] = with_variants(state, variants) if variants else state
                self._goals |= {each.uri: [head.uri] for each in variants}

    def _split(self) -> None:
        """Parts resolve in the field that uses the value most."""
        if not (items := self._with(Action.SPLIT)):
            return
        fields, by_field = self._main_fields(items), defaultdict(list)
        for item in items:
            with self._refusing(item):
                check_parts([self._text(item)], self._verdicts[item].parts)
                if item not in fields:
                    raise PortalError("No source has it.")
                by_field[fields[item]].append(item)
        labelled = {key_of(state["label"]): uri for uri, state in self._approved.items()}
        resolver = Resolver()
        for field in Field.objects.filter(pk__in=by_field):
            parts = {item: self._verdicts[item].parts for item in by_field[field.pk]}
            outcomes = resolver.resolve(
                field, dict.fromkeys(part for some in parts.values() for part in some)
            )
            for item in parts:
                with self._refusing(item):
                    require_resolved(parts[item], outcomes)
            parts = {item: some for item, some in parts.items() if item not in self.refused}
            needed = {part: outcomes[part] for some in parts.values() for part in some}
            # A part may be the label that another candidate is approved under.
            uris = {
                part: [labelled[key_of(part)]]
                for part, outcome in needed.items()
                if outcome.new_in and key_of(part) in labelled
            }
            made = with_candidates(
                resolver, {part: each for part, each in needed.items() if part not in uris}
            )
            found = Concept.objects.only("uri").in_bulk(
                {id for each in made.values() for id in each.concepts}
            )
            uris |= {part: [found[id].uri for id in outcome.concepts] for part, outcome in made.items()}
            self._goals |= {
                item: [uri for part in some for uri in uris[part]] for item, some in parts.items()
            }

    def _main_fields(self, items: list[Item]) -> dict[Item, int]:
        fields: dict[Item, int] = {
            item: max(self._terms[item], key=lambda term: (term.uses, -term.pk)).field_id
            for item in items
            if isinstance(item, tuple)
        }
        for some in batched(self._concepts[item].pk for item in items if isinstance(item, str)):
            links = Link.objects.filter(concept__in=some).order_by("term__uses", F("term").desc())
            fields |= links.values_list("concept__uri", "term__field")
        return fields

    def _follow(self) -> None:
        """A value that goes to a candidate goes on to wherever that one goes."""
        waits_for = {item: [uri for uri in uris if uri in self._goals] for item, uris in self._goals.items()}
        sorter: TopologicalSorter[Item] = TopologicalSorter(waits_for)
        with suppress(CycleError):
            sorter.prepare()
        final: dict[Item, list[str]] = {}
        while ready := sorter.get_ready():
            for item in ready:
                goals = [goal for uri in self._goals[item] for goal in final.get(uri, [uri])]
                if goals or self._verdicts[item].action != Action.MAP:
                    final[item] = goals
                else:
                    self.refused[item] = "Its concept is rejected here. Reject it too, or choose another."
            sorter.done(*ready)
        for item in self._goals.keys() - final.keys() - self.refused.keys():
            self.refused[item] = "It leads to candidates that are mapped to each other. Approve one of them."
        self._goals = {item: final[item] for item in self._goals if item in final}

    def _edits(self) -> Edits:
        rules: dict[str, State] = {}
        patterns: dict[str, State] = {}
        leaving: dict[Concept, list[str]] = {}
        for item, uris in self._goals.items():
            with self._refusing(item):
                if isinstance(item, str):
                    leaving[self._concepts[item]] = uris
                elif isinstance(item, tuple):
                    rules |= rules_for_terms(self._terms[item], uris, "")
                else:
                    patterns |= self._pattern(item, uris, after=len(patterns))
        return combined(redirections(leaving, ""), {"rule": rules | patterns, "concept": self._approved})

    def _pattern(self, new: NewPattern, uris: list[str], after: int) -> dict[str, State]:
        pattern = RulePatterns([new.text])
        for uri in self._approved:
            if pattern.first(label := self._concepts[uri].label):
                raise PortalError(f"It would take the values of '{label}', which is approved here.")
        patterns = Rule.objects.filter(table__name=new.table, match=Rule.Match.PATTERN)
        if patterns.filter(lookup=new.text).exists():
            raise PortalError(f"The table {new.table} has this pattern already.")
        position = patterns.aggregate(last=Max("position", default=0))["last"] + 1 + after
        entry = TableEntry.of(new.text, Rule.Match.PATTERN, uris, position=position)
        return {entry.subject(Table(name=new.table)): entry.state()}

    def _text(self, item: Item) -> str:
        if isinstance(item, NewPattern):
            return item.text
        return self._concepts[item].label if isinstance(item, str) else item[1]


def _confirmed(term: Term, verdict: Verdict) -> list[str]:
    """Approving a value that a label has matched keeps it where it is."""
    if term.state != Term.State.MAPPED or verdict.label:
        raise PortalError("It is not a candidate. Map it to a concept, or reject it.")
    return list(term.links.values_list("concept__uri", flat=True))


def _open_terms(values: list[WaitingValue]) -> dict[WaitingValue, list[Term]]:
    """The terms that wait with each value; or else those that no rule decides, which a label has matched."""
    wanted, found = set(values), defaultdict(list)
    for some in batched({key_of(text) for _, text in values}):
        for term in (
            Term.objects.used().filter(key__in=some).prefetch_related("field__property", "rule__table")
        ):
            if (value := (term.field.property.name, term.text)) in wanted:
                found[value].append(term)
    return {
        value: chosen
        for value, terms in found.items()
        if (chosen := [t for t in terms if t.state in Term.WAITING] or [t for t in terms if not t.rule_id])
    }
