"""What a file's claims would change, and which of them cannot apply. It writes nothing."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from exchange.sssom import attribution
from exchange.sssom.concepts import IncomingConcepts, parents_first, parse_state
from exchange.sssom.reader import Claim
from exchange.sssom.sources import is_source_of
from kgportal.db.bulk import batched
from kgportal.errors import PortalError, did_you_mean
from kgportal.files.names import check_name
from kgportal.text import key_of, spelling_of
from mappings.decisions.candidates import redirections
from mappings.history import kinds
from mappings.history.concepts import Concepts
from mappings.history.conflicts import deciding_rules
from mappings.history.kinds import State, subject_of
from mappings.history.optimistic_lock import version_of
from mappings.history.table_entries import TableEntries, TableEntry
from mappings.models import KEYWORD, Change, Property, Rule, Table
from mappings.resolution.table_scope import table_or_own
from vocabularies.lookup import find_concepts
from vocabularies.matching import match
from vocabularies.models import Concept, Vocabulary
from vocabularies.skos.tiers import URI

KEYWORDS = f"@{KEYWORD}"


class Skipped(NamedTuple):
    row: int
    value: str
    reason: str

    def __str__(self) -> str:
        return f"Row {self.row}{f' ({self.value})' if self.value else ''}: {self.reason}"


@dataclass
class ImportPlan:
    """What importing a file would do."""

    changes: list[Change] = field(default_factory=list)
    """Unsaved changes to concepts, to rules, and to other decisions that name a candidate."""
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    candidates: list[Concept] = field(default_factory=list)
    """Unsaved candidates that the changes need, and that no run has made yet."""
    tables: list[str] = field(default_factory=list)
    attributions: dict[str, State] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    """The table reader's notes on how it read the file."""

    @property
    def counts(self) -> dict[str, int]:
        added = sum(
            each.before is None or (each.kind == "concept" and each.before["status"] == "candidate")
            for each in self.changes
        )
        removed = sum(each.after is None for each in self.changes)
        return {"added": added, "changed": len(self.changes) - added - removed, "removed": removed}

    @property
    def version(self) -> str:
        """A digest of the changes: an import is refused if it differs from that of the curator's preview."""
        return version_of([(each.subject, each.before, each.after) for each in self.changes])

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in self.counts.items())


def plan_for(claims: list[Claim], table: str = KEYWORDS) -> ImportPlan:
    """Plan an import. Rows that name no table go to `table`."""
    return _Planner(table).plan(claims)


class _Planner:
    def __init__(self, table: str) -> None:
        self.table = table
        self.result = ImportPlan()
        self.from_file: dict[str, State] = {}
        self.concepts: dict[str, State] = {}
        self.rules: dict[str, State] = {}
        self.following: dict[str, dict[str, State]] = {}
        """By kind: the other decisions that name a candidate which the file maps or rejects."""
        self.credits: dict[tuple[str, str], dict[str, attribution.Credit]] = defaultdict(dict)
        self.is_new_table = cache(_is_new_table)
        self.is_source_of = cache(is_source_of)

    def plan(self, claims: list[Claim]) -> ImportPlan:
        self.is_new_table(self.table)
        self._plan_concepts([claim for claim in claims if claim.state and not claim.problem])
        groups = self._grouped([claim for claim in claims if claim.table or not claim.state or claim.problem])
        self._plan_rules(groups)
        self._follow_candidates(groups)
        edits = {"concept": parents_first(self.concepts), "rule": self.rules} | self.following
        for kind, states in edits.items():
            self._compare(kind, states)
        self.result.skipped = sorted(set(self.result.skipped))
        return self.result

    @contextmanager
    def _skipping(self, *claims: Claim) -> Iterator[None]:
        try:
            yield
        except PortalError as error:
            self.result.skipped += [Skipped(claim.row, claim.value, str(error)) for claim in claims]

    def _plan_concepts(self, claims: list[Claim]) -> None:
        parsed = []
        for claim in claims:
            with self._skipping(claim):
                parsed.append((claim, parse_state(claim.concept, claim.state)))
        states = {claim.concept: state for claim, state in parsed}
        incoming, now = IncomingConcepts(states), Concepts().read(states)
        for claim, state in parsed:
            uri, waiting = claim.concept, state["status"] == Concept.Status.CANDIDATE
            if uri in self.from_file or (waiting and uri in incoming.here):
                continue
            with self._skipping(claim):
                if state != now.get(uri):
                    incoming.check(uri, state)
                if state["key"] and uri not in incoming.here:
                    self.result.candidates.append(incoming.as_candidate(uri, state))
                self.from_file[uri] = state
                if not waiting:
                    self.concepts[uri] = state
                    self.credits["concept", uri][uri] = claim.credit or {}

    def _grouped(self, claims: list[Claim]) -> dict[str, list[Claim]]:
        """Group the claims by the rule that they state, and resolve their concepts. Skips invalid ones."""
        references = {each.concept for claim in claims for each in (claim, claim.inverse) if each}
        self.found = _find(references - {""} - self.from_file.keys())
        groups: dict[str, list[Claim]] = defaultdict(list)
        for claim in claims:
            if claim.inverse and self._why_not_found(claim) and not self._why_not_found(claim.inverse):
                claim = claim.inverse
            if isinstance(concept := self.found.get(claim.concept), Concept):
                claim = replace(claim, concept=concept.uri)
                self.found[concept.uri] = concept
            with self._skipping(claim):
                if claim.problem:
                    raise PortalError(claim.problem)
                if claim.match not in Rule.Match.values:
                    raise PortalError(f"The ext_match '{claim.match}' is none of exact, key and pattern.")
                self.is_new_table(table := claim.table or self.table)
                # An export's row is a rule of the table that it names, wherever that table looks here.
                if claim.source and not claim.table and not self.is_source_of(table, claim.source):
                    raise PortalError(f"It has no term in {claim.source}, which is no vocabulary of {table}.")
                groups[
                    subject_of(table, claim.match, TableEntry.of(claim.value, claim.match, []).lookup)
                ] += [claim]
        return groups

    def _why_not_found(self, claim: Claim) -> str:
        found = self.found.get(claim.concept)
        return found if isinstance(found, str) else ""

    def _plan_rules(self, groups: dict[str, list[Claim]]) -> None:
        aims = [each for each in self.found.values() if isinstance(each, Concept) and each.candidate]
        verdicts = {_verdict_on(each.key) for each in aims}
        now = TableEntries().read({*groups, *verdicts})
        self.decided = verdicts & {*now, *groups}
        self.settled = {
            each.uri
            for each, rule in deciding_rules(aims).items()
            if _verdict_on(rule.lookup) not in groups and each.uri not in self.concepts
        }
        """The candidates that were mapped or rejected here, and on which the file has no verdict."""
        for subject, claims in groups.items():
            old = TableEntry.from_state(subject, now[subject]) if subject in now else None
            usable = self._usable(claims, old)
            with self._skipping(*usable):
                if usable:
                    entry = _entry(usable, old)
                    self.rules[subject] = entry and entry.state()
                    credited = [each for each in usable if each.credit is not None and not each.negated]
                    self.credits["rule", subject] = {each.concept: each.credit or {} for each in credited}
                    table = usable[0].table or self.table
                    if entry and self.is_new_table(table) and table not in self.result.tables:
                        self.result.tables.append(table)

    def _usable(self, claims: list[Claim], old: TableEntry | None) -> list[Claim]:
        usable = []
        for claim in claims:
            with self._skipping(claim):
                self._check_concept(claim)
                if claim.concept in self.settled and not (
                    claim.negated or (old and claim.concept in old.concepts)
                ):
                    raise PortalError(
                        f"The candidate '{self.found[claim.concept]}' is itself mapped or rejected."
                    )
                usable.append(claim)
        return usable

    def _check_concept(self, claim: Claim) -> None:
        if claim.negated and claim.table:
            return
        if reason := self._why_not_found(claim):
            raise PortalError(reason)
        concept = self.found.get(claim.concept)
        # An export's rules come in as they stood, stale or not.
        if not isinstance(concept, Concept) or claim.table or claim.negated:
            return
        if concept.status == Concept.Status.REMOVED:
            raise PortalError(f"'{concept}' is no longer in {concept.vocabulary.code}.")
        if concept.candidate and key_of(concept.key) == key_of(claim.value):
            raise PortalError(f"'{concept}' cannot be mapped to itself. To keep it, approve it.")
        if concept.candidate and _verdict_on(concept.key) in self.decided:
            raise PortalError(f"The candidate '{concept}' is itself mapped or rejected.")

    def _follow_candidates(self, groups: dict[str, list[Claim]]) -> None:
        """As review does, redirect the rules that led to a mapped candidate, and unreject approved ones."""
        leaving = {
            spelling_of(claims[0].value): TableEntry.from_state(subject, state).concepts
            for subject, claims in groups.items()
            if (state := self.rules.get(subject)) and subject == _verdict_on(spelling_of(claims[0].value))
        }
        candidates = Concept.objects.filter(status=Concept.Status.CANDIDATE)
        named = [each for some in batched(leaving) for each in candidates.keyed(some)]
        moved = dict(redirections({each: leaving[each.key] for each in named}, ""))
        rules = dict(moved.pop("rule", {}))
        self.following = {kind: dict(states) for kind, states in moved.items()}
        now = Concepts().read(self.concepts)
        approved = [
            each["key"] for uri, each in self.concepts.items() if each["key"] and each != now.get(uri)
        ]
        self.rules = dict.fromkeys(TableEntries().read([*map(_verdict_on, approved)])) | rules | self.rules

    def _compare(self, kind: str, states: dict[str, State]) -> None:
        now = kinds.kind(kind).read(states)
        for subject, state in states.items():
            if state == now.get(subject):
                self.result.unchanged += 1
                continue
            self.result.changes.append(
                Change(kind=kind, subject=subject, before=now.get(subject), after=state)
            )
            if state and (credits := self.credits.get((kind, subject))):
                credited = attribution.subject_for(kind, subject)
                self.result.attributions[credited] = attribution.state_for(state, credits)


def _verdict_on(key: str) -> str:
    """The subject of the rule that maps or rejects a candidate."""
    return subject_of(KEYWORDS, Rule.Match.KEY, key)


def _find(references: set[str]) -> dict[str, Concept | str]:
    """Each reference's concept, or why there is none. A concept's `skos:exactMatch` URI finds it too."""
    vocabularies = list(Vocabulary.objects.values_list("id", flat=True))
    found = find_concepts(references, vocabularies)
    hits = match([each for each, concept in found.items() if isinstance(concept, str)], vocabularies, "en")
    sole = {each: hit.concepts[0] for each, hit in hits.items() if hit.tier == URI and len(hit.concepts) == 1}
    concepts = Concept.objects.select_related("vocabulary").in_bulk(sole.values())
    return found | {reference: concepts[id] for reference, id in sole.items()}


def _is_new_table(name: str) -> bool:
    """Raises if there can be no such table."""
    if table_or_own(name) or (name.startswith("@") and Property.objects.filter(name=name[1:]).exists()):
        return False
    names = Table.objects.values_list("name", flat=True)
    if name.startswith("@"):
        raise PortalError(f"No property or field has the table '{name}'.{did_you_mean(name, names)}")
    check_name("table", name, names)
    return True


def _entry(claims: list[Claim], old: TableEntry | None) -> TableEntry | None:
    """The rule that results from applying one value's rows to its `old` rule. None removes the rule."""
    denied = {claim.concept for claim in claims if claim.negated}
    stated = [claim for claim in claims if not claim.negated and claim.concept not in denied]
    exported = any(claim.table for claim in claims)
    if not stated:
        if exported:
            return None
        if not old or not denied.intersection(old.concepts):
            raise PortalError("It denies a mapping that the table does not have.")
        kept = tuple(target for target in old.targets if target[0] not in denied)
        return replace(old, targets=kept) if kept else None
    if len({(bool(claim.concept), claim.replacement) for claim in stated}) > 1:
        rows = ", ".join(dict.fromkeys(str(claim.row) for claim in stated))
        raise PortalError(f"Rows {rows} contradict each other.")
    first, position = stated[0], stated[0].position or "0"
    if not position.isdecimal() or len(position) > 9:
        raise PortalError(f"The ext_position '{position}' is not a whole number.")
    notes = {claim.concept or None: claim.note for claim in stated}
    entry = TableEntry(first.value, first.match, tuple(notes.items()), int(position), first.replacement)
    same = old and (set(old.concepts), old.replacement) == (set(entry.concepts), entry.replacement)
    return old if same and not exported else entry
