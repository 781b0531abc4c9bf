"""From what a file says of each term, in OWL's words, to a scheme. All three formats come through here."""

from collections.abc import Iterable, Mapping
from typing import Any

from kgportal.errors import PortalError
from kgportal.wording import counted
from vocabularies.ontologies.ids import curie_of, home_space, space_of, uri_of
from vocabularies.skos.data import (
    DCT,
    IDENTIFIERS,
    LINKS,
    MATCHES,
    MAX_INDEXED_BYTES,
    OBO,
    OBO_IN_OWL,
    OWL,
    RDF,
    RDFS,
    SKOS,
    TEXTS,
    ConceptData,
    Scheme,
    best_text,
    code_of,
    indexable,
    is_uri,
    stand_in_label,
)
from vocabularies.skos.reader import DESCRIPTIONS, LICENCES, TITLES

Said = Mapping[str, list[Any]]
"""Objects by predicate, as in `SkosGraph`: a resource is a string, and a literal a language and a text."""

ID = OBO_IN_OWL + "id"
LABEL = RDFS + "label"
COMMENT = RDFS + "comment"
PARENT = RDFS + "subClassOf"
DEPRECATED = OWL + "deprecated"
DEFINITION = OBO + "IAO_0000115"
REPLACED_BY = OBO + "IAO_0100001"

_EFO = "http://www.ebi.ac.uk/efo/"
_TEXTS = {predicate: name for name, predicate in TEXTS.items()} | {
    LABEL: "label",
    COMMENT: "note",
    DEFINITION: "definition",
    _EFO + "definition": "definition",
    DCT + "description": "description",
    OBO_IN_OWL + "hasExactSynonym": "altLabel",
    OBO + "IAO_0000118": "altLabel",  # "Alternative label", which OBI and its kin use.
    _EFO + "alternative_term": "altLabel",
    OBO_IN_OWL + "hasSynonym": "relatedSynonym",
}
_LISTS = {predicate: name for name, predicate in (IDENTIFIERS | LINKS).items() if name != "related"} | {
    ID: "notation",
    PARENT: "broader",
    REPLACED_BY: "isReplacedBy",
}
_OBSOLETE = OBO_IN_OWL + "ObsoleteClass"
_NO_TERMS = (OWL, RDF, RDFS, OBO_IN_OWL, SKOS, "_:")


def scheme_of(uri: str, header: Said, terms: Iterable[tuple[str, Said]]) -> Scheme:
    """`header` is what is said of the ontology, whose URI may be empty."""
    concepts: dict[str, ConceptData] = {}
    for term, said in terms:
        if not term.startswith(_NO_TERMS):
            concepts[term] = _concept(term, _added_to(concepts[term], said) if term in concepts else said)
    home = home_space(uri, (term for term, each in concepts.items() if "prefLabel" in each.details))
    home = home or home_space(uri, concepts)
    scheme = Scheme(uri if is_uri(uri) else "", home=home)
    scheme.title, scheme.description = _first(header, TITLES), _first(header, DESCRIPTIONS)
    scheme.licence = _first(header, LICENCES)

    spaces = {
        curie.partition(":")[0]: space_of(term)
        for term in concepts
        if not term.startswith(OBO) and (curie := curie_of(term))
    }
    for term, concept in concepts.items():
        for id in concept.details.get("alternativeId", ()):
            scheme.successors.setdefault(uri_of(id, spaces), []).append(term)
    for term in sorted(concepts):
        if _is_term(concept := concepts[term], scheme):
            _complete(concept, spaces)
            scheme.concepts[term] = concept
            scheme.successors.pop(term, None)
    if not scheme.concepts:
        raise PortalError("The ontology has no terms.")
    if mere := len(concepts.keys() - scheme.concepts.keys() - scheme.successors.keys()):
        scheme.warnings.append(
            f"Left out: {counted(mere, 'term')} that the file names but does not describe."
        )
    return scheme


def _first(said: Said, predicates: Iterable[str]) -> str:
    for predicate in predicates:
        if objects := said.get(predicate):
            pairs = sorted(("", each) if isinstance(each, str) else each for each in objects)
            return best_text({language: [text] for language, text in reversed(pairs)})
    return ""


def _added_to(earlier: ConceptData, said: Said) -> Said:
    """OBO lets several stanzas describe one term. The first name stays, and later ones become synonyms."""
    both: dict[str, list[Any]] = {PARENT: earlier.broader, DEPRECATED: [("", str(earlier.deprecated))]}
    for name, value in earlier.details.items():
        if name in TEXTS:
            both[TEXTS[name]] = [(language, text) for language, texts in value.items() for text in texts]
        else:
            both[(IDENTIFIERS | LINKS)[name]] = value
    return both | {predicate: both.get(predicate, []) + objects for predicate, objects in said.items()}


def _concept(uri: str, said: Said) -> ConceptData:
    details: dict[str, Any] = {}
    for predicate, objects in said.items():
        if name := _TEXTS.get(predicate):
            for each in objects:
                if not isinstance(each, str):
                    details.setdefault(name, {}).setdefault(each[0], []).append(each[1])
        elif name := _LISTS.get(predicate):
            found = [each if isinstance(each, str) else each[1] for each in objects if each[:2] != "_:"]
            if name in MATCHES:  # One that is given as text, such as "MESH:D001943", has no known URI.
                found = [each for each in found if "://" in each]
            if found:
                details[name] = sorted({*details.get(name, ()), *found})
    _arrange_texts(uri, details)
    parents = details.pop("broader", ())
    deprecated = (
        any(each[1].lower() in ("true", "1") for each in said.get(DEPRECATED, ()))
        or _OBSOLETE in parents
        or OWL + "DeprecatedClass" in said.get(RDF + "type", ())
    )
    broader = [each for each in parents if each != uri and not each.startswith(_NO_TERMS)]
    return ConceptData(uri, "", deprecated=deprecated, details=details, broader=broader)


def _arrange_texts(uri: str, details: dict[str, Any]) -> None:
    """Leave one preferred label in each language, and the texts sorted."""
    if description := details.pop("description", None):
        details.setdefault("definition", description)
    texts = [details[name] for name in details if name in TEXTS or name == "label"]
    # OBO and OBO Graph JSON have no languages, and their OWL is tagged as English here and there.
    if {language for each in texts for language in each} - {""} == {"en"} and curie_of(uri):
        for each in texts:
            each[""] = each.pop("en", []) + each.get("", [])
    labels, preferred = details.pop("label", {}), details.pop("prefLabel", {})
    for language in sorted(labels | preferred):
        first, *others = dict.fromkeys(sorted(preferred.get(language, ())) + sorted(labels.get(language, ())))
        details.setdefault("prefLabel", {})[language] = [first]
        if others:
            details.setdefault("altLabel", {}).setdefault(language, []).extend(others)
    for name in details.keys() & TEXTS.keys():
        for language, each in details[name].items():
            if len(each) > 1:
                details[name][language] = sorted(set(each))


def _is_term(concept: ConceptData, scheme: Scheme) -> bool:
    """OWL declares each class that it so much as mentions, and keeps an alternative id as a nameless one."""
    if "prefLabel" in concept.details:
        return True
    if concept.uri in scheme.successors or space_of(concept.uri) != scheme.home:
        return False
    return bool(concept.details or concept.broader or concept.deprecated or not curie_of(concept.uri))


def _complete(concept: ConceptData, spaces: Mapping[str, str]) -> None:
    uri, details = concept.uri, concept.details
    if not indexable(uri):
        raise PortalError(f"The URI {uri[:80]}… is longer than {MAX_INDEXED_BYTES:,} bytes.")
    # An id such as efo:EFO_0000400 only abbreviates the URI, and only some of the formats give it.
    codes = {each for each in details.pop("notation", ()) if not each.endswith((uri, f":{code_of(uri)}"))}
    if codes := (codes | {curie_of(uri)}) - {""}:
        details["notation"] = sorted(codes)
    for name in details.keys() & ("isReplacedBy", "consider"):
        details[name] = sorted({uri_of(each, spaces) for each in details[name]})
    concept.label = best_text(details.get("prefLabel", {})) or stand_in_label(
        uri, details.get("notation", ())
    )
