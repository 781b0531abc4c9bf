"""Importing a Marketplace's vocabularies. All are read before any is stored, and all are stored or none."""

from urllib.parse import quote

from exchange.marketplace import postings
from exchange.marketplace.client import replies
from exchange.marketplace.client.remote import Remote, path_of
from exchange.marketplace.client.report import TransferReport
from exchange.marketplace.codes import LINKS
from exchange.models.marketplace import LineOutcome, Transfer
from kgportal.errors import PortalError, did_you_mean
from kgportal.models import Project
from kgportal.outbound import OutboundError
from kgportal.text import clean
from mappings.history.kinds import State
from vocabularies.actions import save_vocabulary
from vocabularies.imports import import_scheme
from vocabularies.models import Posting, Vocabulary
from vocabularies.skos.data import ConceptData, Scheme, indexable, is_uri


def import_vocabularies(transfer: Transfer, remote: Remote, report: TransferReport) -> None:
    offered = {each.code: each for each in remote.every(replies.Vocabulary, "vocabularies", "vocabularies")}
    fetched = []
    for code in transfer.vocabularies or offered:
        if code not in offered:
            raise PortalError(f"{remote.target} has no vocabulary '{code}'.{did_you_mean(code, offered)}")
        described = remote.get(replies.Vocabulary, path_of("vocabularies", code), perpage="1")
        concepts = remote.concepts(code)
        if len({each.code for each in concepts}) < len(concepts):
            raise OutboundError(f"The pages of '{code}' at {remote.target} repeat a concept. Try again.")
        fetched.append((described or offered[code], concepts))
    remote.client.tick("Storing the vocabularies")
    with Project.lock():
        results = [(each.code, _store(transfer, each, concepts)) for each, concepts in fetched]
    for code, remarks in results:
        report.add(LineOutcome.IMPORTED, code, " ".join(remarks))


def _store(transfer: Transfer, theirs: replies.Vocabulary, concepts: list[replies.Concept]) -> list[str]:
    origin = f"{transfer.target.url}/api/vocabularies/{theirs.code}"
    vocabulary = Vocabulary.objects.filter(code=theirs.code).first() or save_vocabulary(
        theirs.code, closed=theirs.closed, namespace=theirs.namespace
    )
    data = {each.code: _data(each, origin) for each in concepts}
    if vocabulary.file_name not in ("", origin):
        # The API gives one label for a concept, so its version would lose synonyms and translations.
        remarks = [f"Its approved concepts stay as {vocabulary.file_name} gave them."]
    else:
        approved = {data[each.code].uri: data[each.code] for each in concepts if not each.candidate}
        for concept in approved.values():
            concept.broader = [uri for uri in concept.broader if uri in approved]
        scheme = Scheme(
            theirs.scheme if is_uri(theirs.scheme) else "", theirs.label, theirs.description, "", approved
        )
        result = import_scheme(vocabulary, origin, scheme)
        remarks = [str(result), *result.warnings]
    offers = [
        postings.Offer(
            each.code, own.uri, own.label, {k: v for k, v in own.details.items() if k != "prefLabel"}
        )
        for each in concepts
        if each.candidate and (own := data[each.code])
    ]
    if vocabulary.closed and offers:
        return [*remarks, f"Candidates left out, because the vocabulary is closed: {len(offers):,}."]
    return remarks + _store_backlog(transfer, vocabulary, offers, origin)


def _store_backlog(
    transfer: Transfer, vocabulary: Vocabulary, offers: list[postings.Offer], origin: str
) -> list[str]:
    held = dict(Posting.objects.filter(vocabulary=vocabulary).values_list("code", "origin"))
    admission = postings.admit(vocabulary, [each for each in offers if each.code not in held], origin)
    codes = {each.code for each in offers}
    ended: dict[str, State] = {
        postings.subject_of(vocabulary.code, code): None
        for code in held
        if held[code] == origin and code not in codes
    }
    summary = f"Import the candidates of {vocabulary.code} from {transfer.target}"
    postings.post(transfer.user, summary, ended | admission.states)
    new = sum(bool(state["candidate"]) for state in admission.states.values())
    counts = {
        "New candidates": new,
        "Candidates that are spellings of a concept here": len(admission.states) - new,
        "Candidates already decided here": len(admission.settled),
        "No longer candidates there": len(ended),
    }
    return [f"{what}: {count:,}." for what, count in counts.items() if count]


def _data(concept: replies.Concept, origin: str) -> ConceptData:
    uri, label = _uri(concept.uri), " ".join(clean(concept.label).split()) or clean(concept.code)
    if not (label and is_uri(uri) and all(map(indexable, (uri, label, concept.code, concept.notation)))):
        raise OutboundError(f"{origin}: the concept '{concept.code[:80]}' has no usable URI, code or label.")

    def related(relation: str) -> list[str]:
        return sorted({_uri(each.uri) for each in concept.related_concepts if each.relation.code == relation})

    details = {
        "prefLabel": {"en": [label]},
        "definition": {"en": [text]} if (text := clean(concept.definition)) else None,
        "notation": [text] if (text := clean(concept.notation)) else None,
        **{name: related(relation) for relation, name in LINKS.items()},
    }
    return ConceptData(
        uri, label, details={k: v for k, v in details.items() if v}, broader=related("broader")
    )


def _uri(text: str) -> str:
    """Older codes went into their URIs with their spaces."""
    return text if is_uri(text) else quote(text, safe=":/#+")
