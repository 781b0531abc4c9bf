"""How a file says that a concept is retired. SKOS has no way, so publishers borrow or invent one."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from kgportal.wording import counted
from vocabularies.skos.data import KGPORTAL, OWL, RDF, RDFS, SKOS, SKOS_XL, ConceptData, best_text, code_of
from vocabularies.skos.graph import ISO_THES, SkosGraph

_STATUSES = (
    "http://www.w3.org/ns/adms#status",
    "http://purl.org/linked-data/registry#status",
    "http://publications.europa.eu/ontology/euvoc#status",
    "http://www.w3.org/2003/06/sw-vocab-status/ns#term_status",
    ISO_THES + "status",
)
STATUS_PROPERTIES = (OWL + "deprecated", *_STATUSES)

_RETIRED_CLASSES = {OWL + "DeprecatedClass", "http://www.loc.gov/mads/rdf/v1#DeprecatedAuthority"}
_RETIRED = re.compile(
    r"(?<!not )(?<!non )\b(deprecated|retired|superseded|invalid|withdrawn|obsolete|archaic|inactive"
    r"|discontinued|rejected|not (accepted|valid))\b"
)
_CURRENT = re.compile(
    r"\b(valid|current|active|stable|accepted|approved|published|released|completed|original|submitted"
    r"|proposed|candidate|draft|experimental|testing|unstable|under development)\b"
)
_STATUS_NAME = re.compile(r"\b(status|lifecycle)\b")
_IN_USE_NAME = re.compile(r"\b(active|current|valid|in use)$")
_NO = ("false", "0", "no", "n")
_WELL_KNOWN = (SKOS, SKOS_XL, RDFS, OWL, KGPORTAL, "http://purl.org/dc/")


def is_retired(graph: SkosGraph, uri: str) -> bool:
    if graph.flag(uri, OWL + "deprecated") or not _RETIRED_CLASSES.isdisjoint(
        graph.objects(uri, RDF + "type")
    ):
        return True
    predicates = graph.subjects[uri].keys() & _STATUSES
    return any(_RETIRED.search(_words(text)) for each in predicates for text in _texts(graph, uri, each))


def is_retiring_status(text: str) -> bool:
    """For a status that is given as a word, or as the address of one."""
    return bool(_RETIRED.search(_words(code_of(text) if "://" in text else text)))


def unread_flags(graph: SkosGraph, concepts: Iterable[ConceptData]) -> list[str]:
    """A warning for each property by which the publisher may have retired concepts that seem current."""
    flagged: dict[str, dict[str, str]] = defaultdict(dict)
    for concept in concepts:
        for predicate in () if concept.deprecated else graph.subjects[concept.uri]:
            if not predicate.startswith(_WELL_KNOWN):
                for text in _texts(graph, concept.uri, predicate):
                    if may_retire(predicate, text):
                        flagged[predicate][concept.uri] = text
    warnings = []
    for predicate, texts in sorted(flagged.items()):
        uri, text = next(iter(texts.items()))
        warnings.append(
            f"{predicate} may mark {counted(len(texts), 'concept')} as retired, such as {uri} "
            f"('{text[:80]}'). Values still match them. To retire a concept, give it owl:deprecated true."
        )
    return warnings


def may_retire(predicate: str, text: str) -> bool:
    """Whether a value may say that a concept is retired. A column's heading serves as a predicate too."""
    name, value = _words(code_of(predicate)), _words(text[:80])
    if predicate == RDF + "type":
        return bool(_RETIRED.search(value))
    if _RETIRED.search(name):
        return value not in _NO
    if _IN_USE_NAME.search(name):
        return value in _NO
    if _STATUS_NAME.search(name):
        return bool(_RETIRED.search(value) or not _CURRENT.search(value))
    return bool(_RETIRED.fullmatch(value))


def _texts(graph: SkosGraph, uri: str, predicate: str) -> list[str]:
    """A value's text, or a resource's last segment. That may be a mere code, so its label goes with it."""
    texts = []
    for item in graph.objects(uri, predicate):
        if not isinstance(item, str):
            texts.append(item[1])
        elif predicate in _STATUSES:
            label = best_text(graph.texts(item, SKOS + "prefLabel", RDFS + "label"))
            texts.append(f"{code_of(item)} {label}".strip())
        else:
            texts.append(code_of(item))
    return texts


@lru_cache(maxsize=1024)
def _words(name: str) -> str:
    """`statusRetired`, `STATUS_RETIRED` and `Status retired` as `status retired`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
