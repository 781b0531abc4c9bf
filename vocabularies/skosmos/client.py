"""skosmos-client, with what it lacks: time-outs, the outbound guard, checked replies, and three routes.

The library calls `requests.get` itself and accepts no session. So each `Server` loads its own copy of the
module, and gives that the guarded client; patching the shared one would affect other threads.
"""

import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from types import SimpleNamespace
from typing import IO, Any
from urllib.parse import quote, urlsplit

from kgportal.errors import PortalError
from kgportal.outbound import OutboundError
from kgportal.outbound.client import Client, resolve
from kgportal.outbound.replies import Reply
from vocabularies.files import unpacked

RDF_TYPES = {"text/turtle": ".ttl", "application/rdf+xml": ".rdf"}
_ABSENT = (404, 406)
_PAGE = 1000


def api_base(url: str) -> str:
    """The API's address with its trailing slash, from the server's address or any within the API."""
    parts = urlsplit(resolve(url, ""))
    if "@" in parts.netloc:
        raise PortalError("The address holds a user name or password. Only open servers can be read.")
    return parts._replace(
        path=parts.path.partition("/rest/v1")[0].rstrip("/") + "/rest/v1/", query=""
    ).geturl()


class Server:
    def __init__(self, url: str, http: Client) -> None:
        self.base, self._http = api_base(url), http
        spec = importlib.util.find_spec("skosmos_client")
        assert spec
        assert spec.loader
        library: Any = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(library)
        library.requests = SimpleNamespace(get=self._as_requests)
        self._library = library.SkosmosClient(api_base=self.base)

    def vocabularies(self) -> dict[str, str]:
        """Titles by id."""
        with self._reading("list of vocabularies"):
            found = self._library.vocabularies(lang="en")
            return {_text(each["id"]): _text(each.get("title") or each["id"]) for each in found}

    def about(self, id: str) -> tuple[str, list[str]]:
        """A vocabulary's title and languages."""
        with self._reading(f"description of '{id}'"):
            said = self._library.get_vocabulary(quote(id, safe=""))
            return _text(said.get("title") or ""), [_text(tag) for tag in said["languages"]]

    def counts(self, id: str) -> tuple[int, int] | None:
        """All its concepts, and the deprecated ones among them; None if the server does not tell."""
        with self._reading(f"count of '{id}'"):
            if reply := self._optional(id, "vocabularyStatistics"):
                said = reply.json()["concepts"]
                return int(said["count"]), int(said.get("deprecatedCount", 0))
        return None

    def top_concepts(self, id: str) -> list[str]:
        with self._reading(f"top concepts of '{id}'"):
            return [_text(each["uri"]) for each in self._library.top_concepts(quote(id, safe=""))]

    def indexed(self, id: str, language: str) -> set[str]:
        """The concepts with a label in a language, if the server has an index."""
        uris: set[str] = set()
        with self._reading(f"index of '{id}'"):
            letters = self._optional(id, "index/", lang=language)
            for letter in letters.json()["indexLetters"] if letters else ():
                route, offset, last = f"index/{quote(letter, safe='')}", 0, None
                while reply := self._optional(id, route, lang=language, limit=_PAGE, offset=offset):
                    page = [_text(each["uri"]) for each in reply.json()["indexConcepts"]]
                    uris.update(page)
                    # A server that ignores the offset repeats its page.
                    if len(page) != _PAGE or page == last:
                        break
                    offset, last = offset + _PAGE, page
        return uris

    def concept(self, id: str, uri: str) -> tuple[str, bytes] | None:
        """As a file's name and content. The library's `data` cannot parse it."""
        for media_type, suffix in RDF_TYPES.items():
            if reply := self._optional(id, "data", format=media_type, uri=uri):
                return id + suffix, _rdf(reply).content
        return None

    def dump(self, id: str, media_type: str) -> tuple[str, bytes] | None:
        """As a file's name and content. The server redirects to it, on any host, and does not check it."""
        with TemporaryFile() as file:
            if (reply := self._optional(id, "data", file, format=media_type)) is None:
                return None
            data = _rdf(reply).content
        try:
            return unpacked(id + RDF_TYPES[media_type], data, "KGPORTAL_HTTP_MAX_MB")
        except PortalError as error:
            raise OutboundError(str(error)) from None

    def _optional(
        self, id: str, route: str, into: IO[bytes] | None = None, /, **given: object
    ) -> Reply | None:
        url = f"{self.base}{quote(id, safe='')}/{route}"
        query = {name: str(each) for name, each in given.items()}
        reply = self._http.get(url, query=query, into=into, check=False)
        if reply.status in _ABSENT:
            return None
        reply.raise_for_status()
        return reply

    def _as_requests(self, url: str, params: dict[str, str]) -> SimpleNamespace:
        reply = self._http.get(url, query=params, headers={"Accept": "application/json"})
        return SimpleNamespace(
            status_code=reply.status, raise_for_status=reply.raise_for_status, json=reply.json
        )

    @contextmanager
    def _reading(self, what: str) -> Iterator[None]:
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
            raise OutboundError(f"{self.base} did not give its {what} as a Skosmos server does.") from None


def _rdf(reply: Reply) -> Reply:
    if reply.is_web_page():
        raise OutboundError(f"{reply.server} sent a web page in place of RDF.")
    return reply


def _text(value: object) -> str:
    """Raises unless it is text that a database can store."""
    if not isinstance(value, str) or b"\0" in value.encode():
        raise TypeError
    return value
