"""OBO Graph JSON: the part of its schema that a vocabulary keeps."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ValidationError

from kgportal.errors import PortalError
from kgportal.formats.errors import PlaceError
from kgportal.formats.nesting import TOO_DEEP
from kgportal.formats.text import storable
from kgportal.text import clean
from vocabularies.ontologies import terms
from vocabularies.ontologies.ids import uri_of
from vocabularies.skos.data import IDENTIFIERS, OBO_IN_OWL, Scheme, code_of, is_uri

_BETWEEN_VALUES = re.compile(r"[\s\[{,:]?[\s,:]*")


def _uri(id: str) -> str:
    if not (id.startswith("_:") or (id and is_uri(id := uri_of(id, {})))):
        raise ValueError("it is neither a URI nor a CURIE")
    return id


Text = Annotated[str, AfterValidator(lambda text: clean(storable(text)))]
Uri = Annotated[Text, AfterValidator(_uri)]


class Value(BaseModel):
    pred: str = ""
    val: Text = ""


class Meta(BaseModel):
    definition: Value | None = None
    comments: list[Text] | None = None
    synonyms: list[Value] | None = None
    xrefs: list[Value] | None = None
    basicPropertyValues: list[Value] | None = None
    deprecated: bool | None = None


class Node(BaseModel):
    id: Uri
    lbl: Text | None = None
    type: str | None = None
    meta: Meta | None = None


class Edge(BaseModel):
    sub: Uri
    pred: str
    obj: Uri


class Graph(BaseModel):
    """Nodes and edges are checked one at a time, which takes half the memory."""

    id: Text | None = None
    meta: Meta | None = None
    nodes: list[Any] = []
    edges: list[Any] = []


class Graphs(BaseModel):
    graphs: list[Graph]


def read_obo_graphs(text: str) -> Scheme:
    """The first graph is the ontology, and any others are those that it imports."""
    try:
        graphs = _checked(Graphs, json.loads(text, strict=False), text).graphs
    except json.JSONDecodeError as error:
        raise PlaceError(f"line {error.lineno}", f"This is not valid JSON ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise PortalError(f"The file {TOO_DEEP}, or holds an endless number.") from None
    first = graphs[0] if graphs else Graph()
    uri = re.sub(r"\.json$", ".owl", first.id or "")
    return terms.scheme_of(uri, _said(first.meta or Meta()), _terms(graphs, text))


def _terms(graphs: list[Graph], text: str) -> Iterator[tuple[str, terms.Said]]:
    parents = defaultdict(list)
    for number, graph in enumerate(graphs):
        for place, each in enumerate(graph.edges):
            edge = _checked(Edge, each, text, "graphs", number, "edges", place)
            if edge.pred in ("is_a", "rdfs:subClassOf", terms.PARENT):
                parents[edge.sub].append(edge.obj)
    labelled = set()
    for number, graph in enumerate(graphs):
        for place, each in enumerate(graph.nodes):
            node = _checked(Node, each, text, "graphs", number, "nodes", place)
            # A node with no type is most often a property that the file only annotates.
            is_class = node.type == "CLASS" or (not node.type and (node.id in parents or node.lbl))
            if is_class and node.id not in labelled:
                said = _said(node.meta or Meta())
                if node.lbl:
                    said[terms.LABEL].append(("", node.lbl))
                    labelled.add(node.id)
                yield node.id, said | {terms.PARENT: parents.get(node.id, [])}


def _said(meta: Meta) -> dict[str, list[Any]]:
    pairs = [
        *((each.pred, each.val) for each in meta.basicPropertyValues or ()),
        *((OBO_IN_OWL + code_of(each.pred or "hasSynonym"), each.val) for each in meta.synonyms or ()),
        *((IDENTIFIERS["xref"], each.val) for each in meta.xrefs or ()),
        *((terms.COMMENT, each) for each in meta.comments or ()),
        (terms.DEFINITION, meta.definition.val if meta.definition else ""),
        (terms.DEPRECATED, "true" if meta.deprecated else ""),
    ]
    said = defaultdict(list)
    for predicate, text in pairs:
        if text:
            said[predicate].append(("", text))
    return said


def _checked(shape: type[BaseModel], value: object, text: str, *path: str | int) -> Any:
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        path = (*path, *first["loc"])
        line = _line_of(text, path[:-1] if first["type"] == "missing" else path)
        cause = "Input should be an object" if first["type"] == "model_type" else first["msg"]
        place = ".".join(map(str, path))
        raise PlaceError(f"line {line}", f"This is not OBO Graph JSON, at {place}: {cause}.") from None


def _line_of(text: str, path: Sequence[str | int]) -> int:
    """Where the value at this path starts, in valid JSON."""
    decoder = json.JSONDecoder(strict=False)

    def after_mark(at: int) -> int:
        found = _BETWEEN_VALUES.match(text, at)
        return found.end() if found else at

    def read(at: int) -> tuple[Any, int]:
        value, end = decoder.raw_decode(text, at)
        return value, after_mark(end)

    at = len(text) - len(text.lstrip())
    for step in path:
        at = after_mark(at)
        if isinstance(step, int):
            for _ in range(step):
                at = read(at)[1]
        else:
            key, at = read(at)
            while key != step:
                key, at = read(read(at)[1])
    return text.count("\n", 0, at) + 1
