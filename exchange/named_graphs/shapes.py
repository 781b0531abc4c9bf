"""Validating submissions against a graph's SHACL shapes."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from pyoxigraph import NamedNode, RdfFormat, parse, serialize

from exchange.named_graphs.submitted_files import RdfFile
from kgportal.errors import PortalError

if TYPE_CHECKING:
    from rdflib import Graph

SH = "http://www.w3.org/ns/shacl#"
MOST_NAMED = 10
_QUERYING = {SH + name for name in ("select", "ask", "construct", "js")}


def as_shapes(name: str, triples: Path) -> str:
    """The Turtle to keep of a shapes file, given as N-Triples."""
    predicates = {quad.predicate.value for quad in parse(path=triples, format=RdfFormat.N_TRIPLES)}
    if not any(predicate.startswith(SH) for predicate in predicates):
        raise PortalError(f"{name} holds no SHACL shapes.")
    if predicates & _QUERYING:
        # A query in a shape could make the portal fetch any address.
        raise PortalError(f"{name} has constraints in SPARQL or JavaScript. Only SHACL Core is checked.")
    quads = parse(path=triples, format=RdfFormat.N_TRIPLES)
    text = (serialize(quads, format=RdfFormat.TURTLE, prefixes={"sh": SH}) or b"").decode()
    _report(text, [triples])
    return text


def check(shapes: str, files: list[RdfFile]) -> None:
    """Validate files together, so that they may refer to each other."""
    from rdflib import SH as TERMS
    from rdflib import URIRef

    report = _report(shapes, [file.triples for file in files])
    results = [
        result
        for result in report.objects(None, TERMS.result)
        if report.value(result, TERMS.resultSeverity) == TERMS.Violation
    ]
    problems = []
    for result in sorted(results, key=lambda each: str(report.value(each, TERMS.focusNode)))[:MOST_NAMED]:
        focus, path = report.value(result, TERMS.focusNode), report.value(result, TERMS.resultPath)
        node = str(focus) if isinstance(focus, URIRef) else None
        what = ", ".join([f"<{node}>" if node else "a node", *([f"<{path}>"] * isinstance(path, URIRef))])
        message = report.value(result, TERMS.resultMessage) or "it does not meet a shape"
        problems.append(f"{_place(files, node)}: {what}: {str(message).rstrip('.')}.")
    if len(results) > MOST_NAMED:
        problems.append(f"The shapes find {len(results) - MOST_NAMED:,} more violations.")
    if problems:
        raise PortalError("\n".join(problems))


def _place(files: list[RdfFile], node: str | None) -> str:
    for file in files if node else ():
        if re.search(b"^<%b> " % re.escape(str(node).encode()), file.triples.read_bytes(), re.MULTILINE):
            return f"{file.name}, line {file.line_of(lambda quad: quad.subject == NamedNode(str(node)))}"
    return ", ".join(file.name for file in files)


def _report(shapes: str, files: list[Path]) -> "Graph":
    from pyshacl import validate
    from rdflib import Graph

    data = Graph()
    try:
        for path in files:
            data.parse(data=path.read_bytes(), format="nt")
        shapes_graph = Graph().parse(data=shapes, format="turtle")
        _, report, text = validate(data, shacl_graph=shapes_graph, inference="none", inplace=True)
    except Exception as error:  # rdflib and pySHACL share no base class, and pass on those of `re`.
        raise PortalError(f"The shapes cannot be checked: {str(error).splitlines()[0]}") from None
    if not isinstance(report, Graph):
        raise PortalError(f"The shapes cannot be checked: {text}")
    return report
