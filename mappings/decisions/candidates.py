"""Approving, mapping and rejecting candidates."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from kgportal.bulk import batched
from kgportal.errors import ConflictError, PortalError, did_you_mean
from kgportal.models import Project, User
from mappings.decisions.wording import listing
from mappings.history.concepts import Concepts
from mappings.history.kinds import State
from mappings.history.recording import by_whom, decide, last_decisions
from mappings.models import KEYWORD, Decision, Rule, Table
from mappings.tables.entries import Entry, entries_of, subject_of
from vocabularies.editing import with_broader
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


def map_to(user: User | None, candidates: Sequence[str], concepts: Sequence[str], note: str = "") -> Decision:
    """Send the values of candidates to other concepts."""
    with Project.lock():
        found, goals = undecided(candidates), targets(concepts)
        require_others(found, goals)
        summary = f"Map {listing(found)} to {listing(goals)}"
        return decide(user, "map", summary, {"rule": redirections(found, goals, note)}, note)


def reject(user: User | None, candidates: Sequence[str], note: str = "") -> Decision:
    """Have the values of candidates link to nothing, now and in later runs."""
    with Project.lock():
        found = undecided(candidates)
        return decide(
            user, "reject", f"Reject {listing(found)}", {"rule": redirections(found, [], note)}, note
        )


def vocabulary_coded(code: str) -> Vocabulary:
    known = Vocabulary.objects.in_bulk(field_name="code")
    if code not in known:
        raise PortalError(f"There is no vocabulary '{code}'.{did_you_mean(code, known)}")
    return known[code]


def require_others(candidates: Collection[Concept], goals: Collection[Concept]) -> None:
    keys = {concept.key for concept in candidates}
    for goal in goals:
        if goal.candidate and goal.key in keys:
            raise PortalError(f"'{goal}' cannot be mapped to itself. To keep it, approve it.")


def undecided(uris: Sequence[str]) -> list[Concept]:
    """The candidates with these URIs; a conflict if somebody has decided one."""
    found = _concepts(uris, "candidate")
    settled = _settled(found)
    for concept in found:
        if concept.uri in settled:
            last = last_decisions("rule", [settled[concept.uri]]).get(settled[concept.uri])
        elif not concept.candidate:
            if not concept.key:
                raise PortalError(f"'{concept}' is a concept of {concept.vocabulary.code}, not a candidate.")
            last = last_decisions("concept", [concept.uri]).get(concept.uri)
        else:
            continue
        how = f"{by_whom(last)}: {last.summary}" if last else ""
        raise ConflictError(f"'{concept}' was already decided{how}.")
    return found


def targets(uris: Sequence[str]) -> list[Concept]:
    """The concepts with these URIs, which values can be mapped to."""
    found = _concepts(uris, "concept")
    settled = _settled(found)
    for concept in found:
        if concept.status == Concept.Status.REMOVED:
            raise PortalError(f"'{concept}' is no longer in {concept.vocabulary.code}.")
        if concept.uri in settled:
            raise ConflictError(f"The candidate '{concept}' was itself mapped or rejected.")
    return found


def redirections(candidates: Collection[Concept], goals: Sequence[Concept], note: str) -> dict[str, State]:
    """The rules that take every value away from candidates, to the goals or to nothing."""
    return each_redirected(dict.fromkeys(candidates, tuple(goal.uri for goal in goals)), note)


def each_redirected(candidates: Mapping[Concept, Sequence[str]], note: str) -> dict[str, State]:
    """Like `redirections`, with the URIs of each candidate's own goals."""
    leaving = {concept.uri: uris for concept, uris in candidates.items()}
    entries: dict[str, Entry] = {}
    for some in batched(candidates):
        # Earlier decisions may have sent other values to these candidates. They move on too.
        naming = Rule.objects.filter(concept__in=some)
        siblings = Rule.objects.filter(table__in=naming.values("table"), lookup__in=naming.values("lookup"))
        for subject, entry in entries_of(siblings.select_related("table", "concept").order_by("id")).items():
            if any(uri in leaving for uri in entry.concepts):
                rows: dict[str | None, str] = {}
                for old, said in entry.targets:
                    rows |= dict.fromkeys(leaving.get(old or "", [old]), said)
                entries[subject] = replace(entry, targets=tuple(rows.items()) or ((None, note),))
    table = Table.objects.get(property__name=KEYWORD)
    for concept, uris in candidates.items():
        entry = Entry.of(concept.key, Rule.Match.KEY, uris, note)
        entries[entry.subject(table)] = entry
    return {subject: entry.state() for subject, entry in entries.items()}


def _concepts(uris: Sequence[str], noun: str) -> list[Concept]:
    if not uris:
        raise PortalError(f"Choose at least one {noun}.")
    found: dict[str, Concept] = {}
    for some in batched(uris):
        found |= {
            each.uri: each for each in Concept.objects.filter(uri__in=some).select_related("vocabulary")
        }
    for uri in uris:
        if uri not in found:
            raise PortalError(f"There is no {noun} {uri}.")
    return [found[uri] for uri in dict.fromkeys(uris)]


def _settled(concepts: Collection[Concept]) -> dict[str, str]:
    """The URIs of candidates that were mapped or rejected, each with the subject of the rule that says so."""
    idle = [concept for concept in concepts if concept.candidate and not concept.uses]
    rules = Rule.objects.filter(table__property__name=KEYWORD, match=Rule.Match.KEY)
    ruled = {
        key
        for some in batched(idle)
        for key in rules.filter(lookup__in=[concept.key for concept in some]).values_list("lookup", flat=True)
    }
    return {
        each.uri: subject_of(f"@{KEYWORD}", Rule.Match.KEY, each.key) for each in idle if each.key in ruled
    }
