"""Parsing OntoWeaver's YAML, in which most keywords have several synonyms."""

from dataclasses import dataclass, field
from typing import Any

import yaml

from kgportal.errors import PortalError, did_you_mean
from kgportal.formats.documents import Document, compose
from mappings.language.scalars import as_list
from projects.ontoweaver.findings import Findings

# Where a mapping gives several synonyms, the first here counts.
ROW = "row entry line subject source"
COLUMNS = (
    "columns fields column field element match_column id_from_column match_element id_from_element key keys"
)
SUBJECT = "to_subject to_object to_node to_label to_type"
BRANCH_SUBJECT = "from_subject from_source to_subject to_source to_node to_label to_type"
TARGET = "to_target to_object to_node to_label to_type"
RELATION = "via_edge via_relation via_predicate"
START = "from_source from_subject"
PROPERTIES = "to_properties to_property"
OWNERS = "for_objects for_object for_relation for_relations for_edge for_edges for_node for_nodes"
FINAL = "final_type final_object final_node final_subject final_label final_target"
REVERSE = "reverse_relation reverse_edge reverse_predicate reverse_link"
MATCHED = "match_type_from_column match_type_from_element"
_GROUPS = (COLUMNS, SUBJECT, TARGET, RELATION, START, PROPERTIES, OWNERS, FINAL, REVERSE, MATCHED)
KEYWORDS = [*" ".join(_GROUPS).split(), "match", "validate_output"]
SOURCE_COLUMNS = "add_source_column_names_as"


class Scalar(str):
    """Text as it is written. OntoWeaver's parser gives it a type, so that `yes` comes out as `True`."""

    printed: str


class _Loader(yaml.SafeLoader):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if not isinstance(node, yaml.ScalarNode):
            return super().construct_object(node, deep)
        if not node.value and not node.style:
            return None
        scalar = Scalar(node.value)
        try:
            scalar.printed = str(super().construct_object(node, deep))
        except (ValueError, yaml.YAMLError):
            scalar.printed = node.value
        return scalar


def text_of(data: Any, key: str) -> str:
    if not isinstance(data, str):
        raise PortalError(f"Expected one text for '{key}'.")
    return str(data)


def printed(data: Any, key: str) -> str:
    """A scalar as OntoWeaver puts it in a graph."""
    return getattr(data, "printed", None) or text_of(data, key)


def one(options: dict[str, Any], synonyms: str) -> str | None:
    key = next((key for key in synonyms.split() if options.get(key) is not None), None)
    return text_of(options[key], key) if key else None


def several(options: dict[str, Any], synonyms: str) -> list[str]:
    key = next((key for key in synonyms.split() if options.get(key) is not None), None)
    return [text_of(each, key) for each in as_list(options[key])] if key else []


@dataclass(frozen=True)
class Branch:
    """What a transformer's values become; with `match`, those in which the pattern is found."""

    pattern: str | None
    declared: str
    final: str
    relation: str | None = None
    reverse: str | None = None


@dataclass
class Transformer:
    place: str
    name: str
    options: dict[str, Any]
    columns: list[str]
    branches: list[Branch] = field(default_factory=list)
    matched: str | None = None
    """The column that the patterns are searched in, if not the value."""
    start: str | None = None
    properties: list[str] = field(default_factory=list)
    owners: list[str] = field(default_factory=list)


@dataclass
class ParsedMapping:
    subject: Transformer
    targets: list[Transformer] = field(default_factory=list)
    fillers: list[Transformer] = field(default_factory=list)
    """The transformers that fill properties."""
    metadata: dict[str, list[str]] = field(default_factory=dict)
    source_columns: str | None = None

    def transformers(self) -> list[Transformer]:
        return [self.subject, *self.targets, *self.fillers]


def read_mapping(text: str, findings: Findings) -> ParsedMapping:
    data = _parse(text)
    key = next((key for key in ROW.split() if key in data), None)
    if key is None:
        raise PortalError("This is not an OntoWeaver mapping: it has no 'row'.")
    try:
        parsed = ParsedMapping(_subject(key, data[key]))
    except PortalError as error:
        raise PortalError(f"{key}: {error}") from None
    for number, written in enumerate(as_list(data.get("transformers") or []), 1):
        for each in [dict([pair]) for pair in written.items()] if isinstance(written, dict) else [written]:
            with findings.converting(f"transformers[{number}]"):
                _add(parsed, _transformer(f"transformers[{number}]", each))
    for item in as_list(data.get("metadata") or []):
        with findings.converting("metadata"):
            if not isinstance(item, dict):
                raise PortalError("Expected a list of names, each with its value.")
            parsed.metadata |= {str(name): several({"value": item[name]}, "value") for name in item}
    parsed.source_columns = next(iter(parsed.metadata.pop(SOURCE_COLUMNS, ())), None)
    if data.get("validate"):
        findings.note(
            "validate",
            "Not converted, since it never changes OntoWeaver's graph. To check values, use `rules`.",
        )
    known = [key, "transformers", "metadata", "validate"]
    for other in data:
        if other not in known:
            findings.note(other, f"OntoWeaver ignores this key.{did_you_mean(str(other), known)}")
    return parsed


def named(written: Any) -> tuple[str, dict[str, Any]]:
    """A transformer's name and options."""
    if isinstance(written, dict) and written:
        name, options = next(iter(written.items()))
        if isinstance(options or {}, dict):
            # Options that stand beside the name, for want of indentation, are surely meant for it.
            beside = {key: value for key, value in written.items() if key != name}
            return str(name), beside | (options or {})
    elif isinstance(written, str):
        return str(written), {}
    raise PortalError("Expected a transformer's name, with its options below it.")


def _parse(text: str) -> dict[str, Any]:
    try:
        compose(text)
        data = yaml.load(text, _Loader)
    except (yaml.YAMLError, RecursionError, TypeError) as error:
        Document.parse(text, "The mapping")  # It raises with the line, if it can.
        raise PortalError(f"The mapping is not valid YAML: {str(error).splitlines()[0]}.") from None
    return data if isinstance(data, dict) else {}


def _transformer(place: str, written: Any) -> Transformer:
    name, options = named(written)
    matched = one(options, MATCHED) if options.get("match") else None
    return Transformer(f"{place} ({name})", name, options, several(options, COLUMNS), matched=matched)


def _subject(key: str, written: Any) -> Transformer:
    subject = _transformer(key, written)
    for pattern, options in _cases(subject):
        declared = one(options, SUBJECT if pattern is None else f"{BRANCH_SUBJECT} to_object")
        if not declared:
            raise PortalError("It has no to_subject.")
        subject.branches.append(Branch(pattern, declared, _final(subject, options) or declared))
    return subject


def _add(parsed: ParsedMapping, transformer: Transformer) -> None:
    own = transformer.options
    transformer.properties = several(own, PROPERTIES)
    if transformer.properties:
        if one(own, TARGET):
            raise PortalError(f"'{transformer.name}' has both to_property and to_object.")
        transformer.owners, transformer.matched = several(own, OWNERS), None
        parsed.fillers.append(transformer)
        return
    starts = set()
    for pattern, options in _cases(transformer):
        declared, relation = one(options, TARGET), one(options, RELATION)
        if not declared or not relation:
            raise PortalError(
                f"'{transformer.name}' needs to_object with via_relation, or match, or to_property."
            )
        final = _final(transformer, options) or declared
        transformer.branches.append(Branch(pattern, declared, final, relation, one(options, REVERSE)))
        starts |= {one(options, START)} - {None}
    if len(starts) > 1:
        raise PortalError("Its branches name different types under from_subject.")
    transformer.start = one(own, START) or next(iter(starts), None)
    parsed.targets.append(transformer)


def _cases(transformer: Transformer) -> list[tuple[str | None, dict[str, Any]]]:
    options = transformer.options
    if not options.get("match") or (one(options, TARGET) and one(options, RELATION)):
        transformer.matched = None
        return [(None, options)]
    cases: dict[str | None, dict[str, Any]] = {}
    for item in as_list(options["match"]):
        if not isinstance(item, dict) or not all(isinstance(each, dict) for each in item.values()):
            raise PortalError("Under match, expected patterns, each with its keywords indented below it.")
        cases |= {text_of(pattern, "match"): each for pattern, each in item.items()}
    return list(cases.items())


def _final(transformer: Transformer, options: dict[str, Any]) -> str | None:
    return one(transformer.options, FINAL) or one(options, FINAL)
