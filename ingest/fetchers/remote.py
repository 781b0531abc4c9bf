"""What the fetchers of remote sources share."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

from django.template.defaultfilters import filesizeformat

from ingest import landing
from ingest.fetchers.base import FetchContext, Landed
from ingest.fetchers.spec import FetchSpec
from kgportal.outbound import OutboundError
from kgportal.outbound.addresses import with_query
from kgportal.outbound.client import Client, Credentials, basic, resolve
from kgportal.outbound.replies import Reply


def first_address(url: str, spec: FetchSpec) -> str:
    return with_query(resolve(url, ""), spec.query)


def client_for(url: str, spec: FetchSpec, context: FetchContext) -> Client:
    """A client that sends the source's headers and credentials to the origin of `url`, and nowhere else."""
    headers, secrets = dict(spec.headers), dict(context.secrets)
    if spec.auth and spec.auth.token:
        headers["Authorization"] = f"Bearer {spec.auth.token}"
    elif spec.auth:
        headers["Authorization"] = basic(spec.auth.username or "", spec.auth.password or "")
    elif (address := urlsplit(url)).username:
        headers["Authorization"] = basic(unquote(address.username), unquote(address.password or ""))
    # Added to each request, since an API's next links may leave its key out.
    keys = {name: value for name, value in spec.query.items() if isinstance(value, str) and value in secrets}
    credentials = Credentials(resolve(url, ""), headers, keys, secrets)
    return Client(trusted=context.trusted, credentials=credentials, tick=context.tick)


class Pages:
    """The pages of one list, as they land."""

    def __init__(self, client: Client, max_pages: int) -> None:
        self.client = client
        self.max_pages = max_pages
        self.files: list[Landed] = []
        self.number = 0
        self.size = 0

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Start on the next page. Whatever goes wrong with it fails the harvest, and names the page."""
        self.number += 1
        self.client.tick(f"Fetching page {self.number}")
        try:
            if self.number > self.max_pages:
                raise OutboundError(f"The list goes on beyond 'max_pages', which is {self.max_pages:,}.")
            yield
        except OutboundError as error:
            raise OutboundError(f"The harvest stopped at page {self.number}: {error}") from None

    def keep(self, name: str, reply: Reply) -> None:
        reply.body.seek(0)
        self.files.append(landing.keep(name, reply.body))
        self.size += self.files[-1].size
        if self.size > (limit := self.client.limits.max_bytes):
            raise OutboundError(f"Together the pages are over the limit of {filesizeformat(limit)}.")
