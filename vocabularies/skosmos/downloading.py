"""Getting a whole vocabulary from a Skosmos server. Nothing here touches the database."""

from collections import deque
from collections.abc import Callable, Iterable

from kgportal.errors import PortalError
from kgportal.outbound import OutboundError
from kgportal.outbound.client import Client, Limits
from vocabularies.skos.data import Scheme
from vocabularies.skos.reading import NoConceptsError, read_skos
from vocabularies.skosmos.client import Server

_MOST_WALKED = 500_000
_SECONDS_FOR_A_LIST = 15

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
        dump = server.rdf(id)
        scheme = _read(server, *dump) if dump else Scheme()
        if not scheme.concepts or len(scheme.concepts) < count:
            short = f"The server's dump has only {len(scheme.concepts):,} of its {count:,} concepts."
            indexed = {uri for language in languages for uri in server.indexed(id, language)}
            scheme = _walk(server, id, [*server.top_concepts(id), *sorted(indexed), *known], count, tick)
            if dump:
                scheme.warnings.append(f"{short} They were fetched one by one instead.")
    found = len(scheme.concepts)
    current = sum(not concept.deprecated for concept in scheme.concepts.values())
    if found < count and current < count - deprecated:
        raise OutboundError(f"{server.base} counts {count:,} concepts in '{id}', but gave only {found:,}.")
    if not found:
        raise OutboundError(f"{server.base} has no concepts in '{id}'.")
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


def _read(server: Server, name: str, data: bytes) -> Scheme:
    try:
        return read_skos(name, data, server.base)
    except NoConceptsError:
        return Scheme()
    except PortalError as error:
        raise OutboundError(f"{server.base} sent RDF that cannot be read: {error}") from None


def _walk(server: Server, id: str, starts: list[str], count: int, tick: Tick) -> Scheme:
    """A reply also sketches the concept's neighbours. Those are asked for in their turn."""
    whole = Scheme()
    waiting, seen = deque(dict.fromkeys(starts)), set(starts)
    below: list[tuple[str, str]] = []
    while waiting:
        if len(seen) > _MOST_WALKED:
            raise OutboundError(f"'{id}' has over {_MOST_WALKED:,} concepts, which only a dump can bring.")
        tick(f"Fetched {len(whole.concepts):,} of {count:,} concepts")
        uri = waiting.popleft()
        file = server.rdf(id, uri)
        part = _read(server, *file) if file else Scheme()
        if (concept := part.concepts.get(uri)) is None:
            continue
        whole.concepts[uri] = concept
        if not whole.uri:
            whole.uri, whole.title = part.uri, part.title
            whole.description, whole.licence = part.description, part.licence
        children = part.narrower.get(uri, [])
        below += [(uri, child) for child in children]
        links = (*concept.details.get("related", ()), *concept.details.get("isReplacedBy", ()))
        for other in (*children, *concept.broader, *links):
            if other not in seen:
                seen.add(other)
                waiting.append(other)
    for parent, uri in below:
        if child := whole.concepts.get(uri):
            child.broader = sorted({*child.broader, parent})
    whole.concepts = dict(sorted(whole.concepts.items()))
    return whole
