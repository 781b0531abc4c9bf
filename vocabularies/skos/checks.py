"""Warnings about a vocabulary, such as cycles and shared labels. They do not stop its import."""

from collections import defaultdict
from collections.abc import Iterator

from kgportal.text import key_of
from vocabularies.skos.data import ACTIVE, LABELS, MAX_INDEXED_BYTES, Scheme, code_of, indexable

_MOST_OF_A_KIND = 20


def check(scheme: Scheme) -> list[str]:
    kinds = {
        "cycles": _cycles(scheme),
        "faults in labels": _label_faults(scheme),
        "shared labels": _shared_labels(scheme),
        "dangling links": _dangling_links(scheme),
        "things left out": iter(scheme.warnings),
    }
    return [warning for kind, found in kinds.items() for warning in abridged(list(found), kind)]


def abridged(warnings: list[str], kind: str) -> list[str]:
    rest = len(warnings) - _MOST_OF_A_KIND
    return [*warnings[:_MOST_OF_A_KIND], f"… and {rest:,} more {kind}."] if rest > 1 else warnings


def _cycles(scheme: Scheme) -> Iterator[str]:
    """Depth first, without recursion: a hierarchy may be deeper than Python's stack."""
    done: set[str] = set()
    for start, concept in scheme.concepts.items():
        path = {} if start in done else {start: iter(concept.broader)}
        while path:
            parent = next(path[next(reversed(path))], None)
            if parent is None:
                done.add(path.popitem()[0])
            elif parent in path:
                uris = list(path)
                yield f"The hierarchy has a cycle: {' → '.join([*uris[uris.index(parent) :], parent])}."
            elif parent not in done and parent in scheme.concepts:
                path[parent] = iter(scheme.concepts[parent].broader)


def _label_faults(scheme: Scheme) -> Iterator[str]:
    for uri, concept in scheme.concepts.items():
        preferred = concept.details.get("prefLabel", {})
        if not preferred and not concept.key:
            yield f"{uri} has no preferred label, so it is shown by its code."
        for language, texts in preferred.items():
            if len(texts) > 1:
                yield f"{uri} has {len(texts)} preferred labels in one language ({language or 'untagged'})."
        labels = (
            text for name in LABELS for texts in concept.details.get(name, {}).values() for text in texts
        )
        if not all(map(indexable, labels)):
            yield f"{uri} has a label of more than {MAX_INDEXED_BYTES:,} bytes, which no value will match."


def _shared_labels(scheme: Scheme) -> Iterator[str]:
    owners: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for uri, concept in scheme.concepts.items():
        if concept.status == ACTIVE and not concept.deprecated:
            for language, texts in concept.details.get("prefLabel", {}).items():
                for text in texts:
                    owners[language, key_of(text)][uri] = text
    for (language, _), labels in owners.items():
        if len(labels) > 1:
            uris = list(labels)
            named = ", ".join(map(code_of, uris[:5])) + (", …" if len(uris) > 5 else "")
            label = f"'{labels[uris[0]]}' ({language or 'untagged'})"
            yield f"{len(uris)} concepts share the label {label}: {named}."


def _dangling_links(scheme: Scheme) -> Iterator[str]:
    for uri, concept in scheme.concepts.items():
        for name, targets in (("broader", concept.broader), ("related", concept.details.get("related", ()))):
            for target in targets:
                if target not in scheme.concepts:
                    yield f"{uri} has the {name} concept {target}, which is not in the file."
