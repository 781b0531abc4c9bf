"""Approving candidates, and the checks and edits that every decision on a candidate shares."""

from collections.abc import Collection, Mapping, Sequence

from django.db.models import F, QuerySet

from kgportal.db.bulk import batched, each_of
from kgportal.errors import PortalError, did_you_mean
from kgportal.models import Project, User
from kgportal.text import key_of
from mappings.decisions.wording import listing
from mappings.history.concepts import Concepts
from mappings.history.conflicts import Conflict, decided_by_rule, deciding_rules, revival_of
from mappings.history.kinds import State
from mappings.history.log import Edits, combined, conflict_error, decide, last_decisions
from mappings.history.references import redirected
from mappings.history.table_entries import TableEntry
from mappings.models import KEYWORD, Decision, Rule, Table, Term
from vocabularies.concept_states import with_broader
from vocabularies.models import Concept, Vocabulary


def approve(
    user: User | None,
    candidates: Sequence[str],
    note: str = "",
    *,
    broader: Sequence[str] = (),
    vocabulary: str = "",
) -> Decision:
    """Make candidates, named by URI, ordinary concepts: where they are, or in another open vocabulary."""
    with Project.lock():
        found = undecided(candidates)
        states = approved_states(found, broader, vocabulary)
        summary = f"Approve {listing(found)}" + (f" into {vocabulary}" if vocabulary else "")
        return decide(user, "approve", summary, {"concept": states}, note)


def approved_states(candidates: Sequence[Concept], broader: Sequence[str], code: str) -> dict[str, State]:
    home = vocabulary_coded(code) if code else None
    parents = [parent.uri for parent in targets(broader)] if broader else []
    states = Concepts().read([concept.uri for concept in candidates])
    for concept in candidates:
        vocabulary = home or concept.vocabulary
        if vocabulary.closed:
            raise PortalError(f"'{concept}' cannot be approved: {vocabulary.code} is closed.")
        states[concept.uri] |= {"status": Concept.Status.ACTIVE.value, "vocabulary": vocabulary.code}
        if parents:
            states[concept.uri] = with_broader(states[concept.uri], parents, uri=concept.uri)
    return states


def vocabulary_coded(code: str) -> Vocabulary:
    known = Vocabulary.objects.in_bulk(field_name="code")
    if code not in known:
        raise PortalError(f"There is no vocabulary '{code}'.{did_you_mean(code, known)}")
    return known[code]


def require_others(candidates: Collection[Concept], goals: Collection[Concept]) -> None:
    """Refuse to map a candidate to itself."""
    keys = {concept.key for concept in candidates}
    for goal in goals:
        if goal.candidate and goal.key in keys:
            raise PortalError(f"'{goal}' cannot be mapped to itself. To keep it, approve it.")


def undecided(uris: Sequence[str]) -> list[Concept]:
    """The candidates with these URIs; a conflict if somebody has decided one, or all of its values."""
    found = _concepts(uris, "candidate")
    settled = deciding_rules(found)
    for concept in found:
        if concept in settled:
            last = settled[concept].decision
        elif not concept.candidate:
            if not concept.key:
                raise PortalError(f"'{concept}' is a concept of {concept.vocabulary.code}, not a candidate.")
            last = last_decisions("concept", [concept.uri]).get(concept.uri)
        else:
            continue
        raise conflict_error(Conflict(f"'{concept}' was already decided", last))
    for some in batched(key_of(each.key) for each in found if not (each.uses or each.posted)):
        require_no_rule(Term.objects.filter(key__in=some))
    return found


def require_no_rule(terms: QuerySet[Term]) -> None:
    """A conflict if a rule answers for one of these values. It names the latest decision."""
    ruled = terms.filter(uses__gt=0).exclude(rule=None).select_related("rule__decision")
    if term := ruled.order_by(F("rule__decision").desc(nulls_last=True)).first():
        raise conflict_error(decided_by_rule(term))


def targets(uris: Sequence[str]) -> list[Concept]:
    """The concepts with these URIs, which values can be mapped to."""
    found = _concepts(uris, "concept")
    settled = deciding_rules(found)
    for concept in found:
        if concept.status == Concept.Status.REMOVED:
            raise PortalError(f"'{concept}' is no longer in {concept.vocabulary.code}.")
        if concept in settled:
            raise conflict_error(revival_of(concept, settled[concept]))
    return found


def redirections(candidates: Mapping[Concept, Sequence[str]], note: str) -> Edits:
    """The edits that map each candidate to the concepts with these URIs or, given none, reject it."""
    table = Table.objects.get(property__name=KEYWORD)
    entries = [TableEntry.of(concept.key, Rule.Match.KEY, uris, note) for concept, uris in candidates.items()]
    # Earlier decisions may name these candidates. They move on too.
    following = redirected({concept.uri: uris for concept, uris in candidates.items()}, note)
    return combined(following, {"rule": {entry.subject(table): entry.state() for entry in entries}})


def concepts_by_uri(uris: Collection[str]) -> dict[str, Concept]:
    """Those that exist, with their vocabularies. Thousands share the few vocabularies' objects."""
    vocabularies = Vocabulary.objects.in_bulk()
    found = {concept.uri: concept for concept in Concept.objects.filter(uri__in=each_of(uris))}
    for concept in found.values():
        concept.vocabulary = vocabularies[concept.vocabulary_id]
    return found


def _concepts(uris: Sequence[str], noun: str) -> list[Concept]:
    if not uris:
        raise PortalError(f"Choose at least one {noun}.")
    found = concepts_by_uri(uris)
    for uri in uris:
        if uri not in found:
            raise PortalError(f"There is no {noun} {uri}.")
    return [found[uri] for uri in dict.fromkeys(uris)]
