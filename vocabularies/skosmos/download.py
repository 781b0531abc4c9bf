"""Getting a whole vocabulary from a Skosmos server. Nothing here touches the database."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from html.entities import codepoint2name

from pyoxigraph import NamedNode

from kgportal.errors import PortalError
from kgportal.formats.rdf.parser import read_statements
from kgportal.outbound import OutboundError
from kgportal.outbound.client import Client, Limits
from vocabularies.skos.data import Scheme
from vocabularies.skos.reader import NoConceptsError, read_skos
from vocabularies.skosmos.client import RDF_TYPES, Server

_MOST_WALKED = 500_000
_SECONDS_FOR_A_LIST = 15
_BETWEEN_CONCEPTS = re.compile(r"[#/]((broader|narrower)\w*|related|isReplacedBy)$")

Tick = Callable[[str], None]


def list_vocabularies(url: str) -> dict[str, str]:
    """Titles by id. Someone is waiting for this, so it is asked for once and briefly."""
    with Client(limits=Limits(deadline=_SECONDS_FOR_A_LIST, attempts=1)) as http:
        return Server(url, http).vocabularies()


def download(
    url: str, id: str, *, trusted: bool = False, known: Iterable[str] = (), tick: Tick = lambda doing: None
) -> Scheme:
    """The dump if it is complete, else a walk. Raises unless that has as many concepts as the server counts.

    A walk also asks for the `known` URIs, since servers leave deprecated concepts out of their lists.
    """
    with Client(trusted=trusted, tick=tick) as http:
        server = Server(url, http)
        title, languages = server.about(id)
        counts = server.counts(id)
        count, deprecated = counts or (0, 0)
        tick("Asking for the dump")
        scheme, problem = _dump(server, id)
        unreached = ""
        if not scheme.concepts or len(scheme.concepts) < count:
            if scheme.concepts:
                problem = f"The server's dump has only {len(scheme.concepts):,} of its {count:,} concepts."
            indexed = {uri for language in languages for uri in server.indexed(id, language)}
            scheme, absent = _walk(
                server, id, [*server.top_concepts(id), *sorted(indexed), *known], count, tick
            )
            if problem:
                scheme.warnings.append(f"{problem} The concepts were fetched one by one instead.")
            if unreached := _unreachable(absent):
                scheme.warnings.append(unreached)
    found = len(scheme.concepts)
    current = sum(not concept.deprecated for concept in scheme.concepts.values())
    causes = "".join(f" {each}" for each in (problem, unreached) if each)
    if found < count and current < count - deprecated:
        raise OutboundError(
            f"{server.base} counts {count:,} concepts in '{id}', but gave only {found:,}.{causes}"
        )
    if not found:
        raise OutboundError(f"{server.base} has no concepts in '{id}'.{causes}")
    if counts is None:
        scheme.warnings.append("The server gives no count, so nothing shows that the vocabulary is complete.")
    elif found != count:
        cause = (
            "It does not list all the deprecated ones."
            if found < count
            else "Its dump may be of another date."
        )
        scheme.warnings.append(f"The server counts {count:,} concepts and gave {found:,}. {cause}")
    scheme.title = scheme.title or title
    return scheme


def _dump(server: Server, id: str) -> tuple[Scheme, str]:
    """The first dump that has concepts. Without one, an empty scheme and what was wrong, if there was any."""
    problem = ""
    for media_type in RDF_TYPES:
        try:
            if file := server.dump(id, media_type):
                if (scheme := _read(server, *file)).concepts:
                    return scheme, ""
                raise OutboundError("It has no concepts.")
        except OutboundError as error:
            problem = problem or f"The server's dump cannot be used. {error}"
    return Scheme(), problem


def _unreachable(absent: list[str]) -> str:
    """Skosmos turns the characters of a requested URI into HTML entities, and so does not find it."""
    uris = [uri for uri in absent if any(each == "'" or ord(each) in codepoint2name for each in uri)]
    if not uris:
        return ""
    return (
        f"Skosmos cannot be asked for a URI with a character such as ö or &, as {uris[0]} has "
        f"({len(uris):,} in all). Import the vocabulary from a file instead."
    )


def _read(server: Server, name: str, data: bytes) -> Scheme:
    try:
        return read_skos(name, data, server.base)
    except NoConceptsError:
        return Scheme()
    except PortalError as error:
        raise OutboundError(f"{server.base} sent RDF that cannot be read: {error}") from None


def _walk(server: Server, id: str, starts: list[str], count: int, tick: Tick) -> tuple[Scheme, list[str]]:
    """Follows each concept's links, in both directions. Also gives the URIs that the server did not know."""
    whole, absent = Scheme(), []
    waiting, seen = deque(dict.fromkeys(starts)), set(starts)
    below: list[tuple[str, str]] = []
    while waiting:
        if len(seen) > _MOST_WALKED:
            raise OutboundError(f"'{id}' has over {_MOST_WALKED:,} concepts, which only a dump can bring.")
        tick(f"Fetched {len(whole.concepts):,} of {count:,} concepts")
        uri = waiting.popleft()
        file = server.concept(id, uri)
        part = _read(server, *file) if file else Scheme()
        if file is None or (concept := part.concepts.get(uri)) is None:
            absent.append(uri)
            continue
        whole.concepts[uri] = concept
        if not whole.uri:
            whole.uri, whole.title = part.uri, part.title
            whole.description, whole.licence = part.description, part.licence
        children = part.narrower.get(uri, [])
        below += [(uri, child) for child in children]
        links = (*concept.details.get("related", ()), *concept.details.get("isReplacedBy", ()))
        for other in (*children, *concept.broader, *links, *_linking_to(uri, server, *file)):
            if other not in seen:
                seen.add(other)
                waiting.append(other)
    for parent, uri in below:
        if child := whole.concepts.get(uri):
            child.broader = sorted({*child.broader, parent})
    whole.concepts = dict(sorted(whole.concepts.items()))
    return whole, absent


def _linking_to(uri: str, server: Server, name: str, data: bytes) -> list[str]:
    """A reply has the links that lead to its concept, but neither a type nor a label of where they start."""
    return [
        subject.value
        for subject, predicate, term, _ in read_statements(name, data, server.base)
        if isinstance(subject, NamedNode)
        and isinstance(term, NamedNode)
        and term.value == uri
        and _BETWEEN_CONCEPTS.search(predicate.value)
    ]
