"""A Marketplace's writes to concepts, each as a decision of the portal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from exchange.marketplace import postings
from exchange.marketplace.codes import LINKS, Codes, encoded
from kgportal.errors import PortalError
from kgportal.models import Project, User
from mappings.decisions.candidates import approved_states
from mappings.decisions.choice import Choice
from mappings.decisions.verdicts import Action, Verdict, apply_verdict
from mappings.decisions.wording import listing
from mappings.history.kinds import State
from mappings.history.log import Edits, decide, decide_if_changed
from mappings.models import Decision
from mappings.own_concepts.structure import delete_concepts, merge_concepts
from vocabularies import concept_states
from vocabularies.models import Concept, Vocabulary

NOTE = "Through the Marketplace API."


@dataclass(frozen=True)
class ConceptContent:
    label: str
    notation: str = ""
    definition: str = ""
    related: Mapping[str, Sequence[Concept]] = field(default_factory=dict)
    """By the relation's code."""


def create(
    user: User, vocabulary: Vocabulary, code: str, content: ConceptContent, *, candidate: bool
) -> tuple[Concept | None, Decision | None]:
    """Add a concept or post a candidate. The concept is None while the decision awaits an admin."""
    with Project.lock():
        vocabulary.refresh_from_db()
        _require_open(vocabulary)
        taken = f"Concept with code = '{code}' already exists in vocabulary with code = '{vocabulary.code}'"
        if Codes().find(vocabulary, code):
            raise PortalError(taken)
        state = _with_texts(concept_states.new_state(vocabulary, content.label), content)
        details = {name: value for name, value in state["details"].items() if name != "prefLabel"}
        offer = postings.Offer(code, vocabulary.own_namespace() + encoded(code), state["label"], details)
        admission = postings.admit(vocabulary, [offer], user.username)
        if admission.settled:
            raise PortalError(f"{taken}. It was {admission.settled[code]}, and does not come back.")
        [(subject, posting)] = admission.states.items()
        names, new = listing([offer.label]), bool(posting["candidate"])
        if candidate:
            decision = postings.post(user, f"Post {names} to {vocabulary.code}", admission.states)
        else:
            waiting = Concept.objects.filter(uri=posting["uri"], status=Concept.Status.CANDIDATE)
            edits: Edits = {
                "concept": {offer.uri: state} if new else approved_states(list(waiting), (), ""),
                postings.KIND: {subject: posting | {"candidate": None}},
            }
            decision = decide(user, "concept", f"Add {names} to {vocabulary.code}", edits, NOTE)
        concept = Concept.objects.filter(uri=posting["uri"]).first()
        if concept and new and content.related:
            decision = update(user, concept, content)
        return concept, decision


def update(user: User, concept: Concept, content: ConceptContent) -> Decision | None:
    with Project.lock():
        state = _with_texts(_editable(concept), content)
        if content.label != concept.label:
            state = concept_states.with_label(state, content.label)
        uris = {code: [each.uri for each in content.related.get(code, ())] for code in ("broader", *LINKS)}
        children = set(content.related.get("narrower", ()))
        if any(concept in others for others in content.related.values()):
            raise PortalError("A concept cannot link to itself.")
        if children.intersection(content.related.get("broader", ())):
            raise PortalError("A concept cannot be both broader and narrower than another.")
        state = concept_states.with_broader(state, uris["broader"], uri=concept.uri)
        for code, name in LINKS.items():
            # The API can name only the portal's own concepts, so links to others stay.
            held = state["details"].get(name, [])
            known = Concept.objects.filter(uri__in=held).values_list("uri", flat=True)
            state = concept_states.with_list(state, name, {*uris[code], *set(held).difference(known)})
        states = {concept.uri: state}
        for child in children ^ set(concept.narrower.listed()):
            old = _editable(child)
            states[child.uri] = concept_states.with_broader(
                old, set(old["broader"]) ^ {concept.uri}, uri=child.uri
            )
        summary = f"Edit {listing([concept])} in {concept.vocabulary.code}"
        return decide_if_changed(user, "concept", summary, {"concept": states}, NOTE)


def commit(user: User, concept: Concept) -> Decision | None:
    return (
        apply_verdict(user, Choice([concept.uri]), Verdict(Action.APPROVE, NOTE))
        if concept.candidate
        else None
    )


def delete(user: User, concept: Concept, *, force: bool) -> Decision:
    """Remove a concept and reject its values, which the next run would otherwise make candidates again."""
    with Project.lock():
        concept.refresh_from_db()
        if concept.uses and not force:
            raise PortalError(f"'{concept}' is in use. With force=true its values will link to nothing.")
        return delete_concepts(user, [concept.uri], NOTE)


def merge(user: User, concept: Concept, others: Sequence[Concept]) -> Decision | None:
    with Project.lock():
        concept.refresh_from_db()
        _require_open(concept.vocabulary)
        # Two codes may be spellings of one concept already.
        uris = [each.uri for each in others if each != concept]
        return merge_concepts(user, uris, concept.uri, NOTE) if uris else None


def _editable(concept: Concept) -> State:
    concept.refresh_from_db()
    if not concept.candidate and (reason := concept_states.why_read_only(concept)):
        raise PortalError(reason)
    return concept_states.state_of(concept)


def _with_texts(state: State, content: ConceptContent) -> State:
    state = concept_states.with_definition(state, content.definition)
    return concept_states.with_list(state, "notation", [content.notation])


def _require_open(vocabulary: Vocabulary) -> None:
    if vocabulary.closed:
        raise PortalError(
            f"Concept cannot be added, because Vocabulary with code = '{vocabulary.code}' "
            "is closed to changes."
        )
