"""The HTTP client of a remote source, with its credentials."""

import re
from urllib.parse import unquote, urlsplit

from ingest import landing
from ingest.fetchers import written_keys
from ingest.fetchers.base import FetchContext
from ingest.fetchers.spec import FetchSpec
from ingest.landing import Landed
from kgportal.outbound.addresses import with_query
from kgportal.outbound.client import Client, Credentials, Limits, basic, resolve
from kgportal.outbound.replies import Reply
from kgportal.outbound.secrets import blank_out

PREVIEW_SECONDS = 20
"""Somebody is waiting for the page that shows a preview."""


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
    sent = written_keys.find(spec.model_dump(exclude_defaults=True) | {"headers": headers})
    granting = {re.sub(r"(?i)^(Bearer|Token|Basic) +", "", key): name for key, name in sent.items()}
    credentials = Credentials(resolve(url, ""), headers, keys, secrets, granting)
    limits = Limits() if context.first_pages is None else Limits(patience=PREVIEW_SECONDS)
    return Client(trusted=context.trusted, credentials=credentials, limits=limits, tick=context.tick)


def land(client: Client, name: str, reply: Reply) -> Landed:
    """Keep a reply's body, without the keys that were sent for it."""
    blank_out(reply.body, client.credentials.keys if client.credentials else {})
    return landing.keep(name, reply.body)
