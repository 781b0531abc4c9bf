"""The HTTP client.

    with Client() as client:
        vocabularies = client.get(url, query={"lang": "en"}).json()

It drives httpcore itself: httpx's client would log each address, and cannot vet the one it connects to.
"""

import io
import math
import time
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import IO, Any, Self
from urllib.parse import urljoin

import httpcore
import httpx
from django.conf import settings
from django.template.defaultfilters import filesizeformat

from kgportal.outbound import OutboundError, PrivateHostError
from kgportal.outbound.addresses import is_listed, shares_credentials, with_query, without_parameters
from kgportal.outbound.bodies import BadBodyError, decoded
from kgportal.outbound.network import DeadlineError, Network, PrivateAddressError
from kgportal.outbound.replies import Reply
from kgportal.outbound.secrets import redact, reveals

REDIRECTS = {301, 302, 303, 307, 308}
BUSY = {429, 503}
"""The server did not act on the request, so even a POST may be repeated."""
PASSING = BUSY | {408, 500, 502, 504}
PORTABLE_HEADERS = {"accept", "accept-language", "user-agent", "if-none-match", "if-modified-since"}
"""The headers that follow a request to another origin."""
MEMORY_LIMIT = 128 << 20
TICK_SECONDS = 2
RATE_LIMIT_WAITS = 60
"""A rate limit that names no time is waited out for this many times `first_wait`: a minute, by default."""
SHORTEST_ASKED_WAIT = 0.1


@dataclass(frozen=True)
class Limits:
    timeout: float = field(default_factory=lambda: settings.KGPORTAL_HTTP_TIMEOUT)
    """Seconds of silence."""
    deadline: float = field(default_factory=lambda: settings.KGPORTAL_HTTP_DEADLINE)
    """Seconds for a whole request, with its redirects and retries."""
    max_bytes: int = field(default_factory=lambda: settings.KGPORTAL_HTTP_MAX_MB << 20)
    attempts: int = 4
    """Of a request that fails. With more than one, waits that the server asks for use up none."""
    first_wait: float = field(default_factory=lambda: settings.KGPORTAL_HTTP_RETRY_WAIT)
    """Seconds before the first retry, doubled for each further one, unless the server says otherwise."""
    patience: float = math.inf
    """Seconds that one request may spend waiting to try again, where that is less than the deadline."""
    redirects: int = 10


@dataclass(frozen=True, repr=False)
class Credentials:
    """What may be sent to the origin of `home` only."""

    home: str
    headers: Mapping[str, str] = field(default_factory=dict)
    query: Mapping[str, str | list[str]] = field(default_factory=dict)
    secrets: Mapping[str, str] = field(default_factory=dict)
    """Texts to keep out of messages and of other origins' addresses, each with a name to show instead."""
    keys: Mapping[str, str] = field(default_factory=dict)
    """The secrets that grant access, with their parameters' names. Others, such as a set, may be data."""


def basic(username: str, password: str) -> str:
    return "Basic " + b64encode(f"{username}:{password}".encode()).decode()


class Client:
    """Makes requests, one at a time. Unless `trusted`, it reaches only the private hosts that are allowed.

    `tick` is called during waits and long downloads, and may raise to end them.
    """

    def __init__(
        self,
        *,
        trusted: bool = False,
        credentials: Credentials | None = None,
        limits: Limits | None = None,
        tick: Callable[[str], None] = lambda doing: None,
    ) -> None:
        self.trusted = trusted
        self.credentials = credentials
        self.secrets = credentials.secrets if credentials else {}
        self.limits = limits or Limits()
        self.tick = tick
        self._network = Network(settings.KGPORTAL_PRIVATE_HOSTS)
        self._pool = httpcore.ConnectionPool(network_backend=self._network, keepalive_expiry=5)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.close()

    def get(self, url: str, **options: Any) -> Reply:
        return self.request("GET", url, **options)

    def post(self, url: str, **options: Any) -> Reply:
        return self.request("POST", url, **options)

    def request(
        self,
        method: str,
        url: str,
        *,
        query: Mapping[str, str | list[str]] | None = None,
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
        json: Any = None,
        into: IO[bytes] | None = None,
        check: bool = True,
    ) -> Reply:
        """The whole reply, or `OutboundError`. With `check` off, an error status is a reply like any other.

        The body is held in memory, or streamed `into` a seekable file, whose content it replaces.
        """
        self._network.deadline = time.monotonic() + self.limits.deadline
        start = resolve(url, "")
        url = with_query(start, query or {})
        if self.credentials and shares_credentials(self.credentials.home, url):
            url = with_query(url, self.credentials.query)
        retried = lost_reply = False
        for _ in range(self.limits.redirects + 1):
            url = self._without_secrets(url)
            request = httpx.Request(
                method, url, headers=self._headers(start, url, headers or {}), content=content, json=json
            )
            reply = self._with_retries(request, into)
            reply.retried = retried = retried or reply.retried
            reply.lost_reply = lost_reply = lost_reply or reply.lost_reply
            if reply.status not in REDIRECTS or "Location" not in reply.headers:
                if check:
                    reply.raise_for_status()
                return reply
            url = resolve(url, reply.headers["Location"])
            if reply.status == 303:
                method, content, json = "GET", None, None
            elif method != "GET" and not shares_credentials(start, url):
                raise OutboundError(f"{reply.summary()}, but a {method} is not passed on to another host.")
        raise OutboundError(f"{reply.server} redirects more than {self.limits.redirects} times.")

    def probe(self, method: str, url: str) -> Reply:
        """One request's status and headers. It is not repeated, follows no redirect and reads no body."""
        self._network.deadline = time.monotonic() + self.limits.deadline
        url = resolve(url, "")
        request = httpx.Request(method, url, headers=self._headers(url, url, {}))
        server = request.url.netloc.decode()
        try:
            return self._send(request, server, None, with_body=False)
        except PrivateAddressError:
            raise _private(server) from None
        except (DeadlineError, *FAILURES) as error:
            raise OutboundError(f"{server} {_describe(error, self.limits)}.") from None

    def _without_secrets(self, url: str) -> str:
        if self.credentials is None or shares_credentials(self.credentials.home, url):
            return url
        url = without_parameters(url, lambda name, value: reveals(value, self.secrets))
        if reveals(url, self.secrets):
            raise OutboundError("The server points to another host, by an address that holds a credential.")
        return url

    def _headers(self, start: str, url: str, given: Mapping[str, str]) -> httpx.Headers:
        defaults = {"User-Agent": "kgportal", "Accept": "*/*", "Accept-Encoding": "gzip"}
        headers = httpx.Headers(defaults, encoding="utf-8")
        at_start = shares_credentials(start, url)
        if at_start and (address := httpx.URL(start)).userinfo:
            headers["Authorization"] = basic(address.username, address.password)
        for name, value in given.items():
            if at_start or name.lower() in PORTABLE_HEADERS:
                headers[name] = value
        if self.credentials:
            at_home = shares_credentials(self.credentials.home, url)
            for name, value in self.credentials.headers.items():
                if at_home or (name.lower() in PORTABLE_HEADERS and not reveals(value, self.secrets)):
                    headers[name] = value
        return headers

    def _with_retries(self, request: httpx.Request, into: IO[bytes] | None) -> Reply:
        repeatable = request.method == "GET"
        server = request.url.netloc.decode()
        # A webhook's path is its secret, and so may be any path that came from a variable.
        if repeatable and not self.secrets:
            server += request.url.raw_path.decode().partition("?")[0].rstrip("/")
        server = redact(server, self.secrets)

        attempt, waited, retried, lost_reply = 1, 0.0, False, False
        while True:
            last = attempt >= self.limits.attempts
            wait = self.limits.first_wait * 2 ** (attempt - 1)
            try:
                reply = self._send(request, server, into)
            except PrivateAddressError:
                raise _private(server) from None
            except (DeadlineError, *FAILURES) as error:
                if time.monotonic() >= self._network.deadline:
                    raise OutboundError(
                        f"{server} did not finish its reply within {self.limits.deadline:g} seconds."
                    ) from None
                problem = redact(f"{server} {_describe(error, self.limits)}", self.secrets)
                if last or not (repeatable or isinstance(error, NEVER_SENT)):
                    raise OutboundError(f"{problem}.") from None
                lost_reply |= not isinstance(error, NEVER_SENT)
                attempt += 1
            else:
                limited, asked = reply.is_rate_limit(), reply.retry_after()
                if limited and asked is not None and self.limits.attempts > 1:
                    wait = max(asked, self.limits.first_wait, SHORTEST_ASKED_WAIT)
                elif last or not (limited or reply.status in (PASSING if repeatable else BUSY)):
                    reply.retried, reply.lost_reply = retried, lost_reply
                    return reply
                else:
                    wait = self.limits.first_wait * RATE_LIMIT_WAITS if limited else asked or wait
                    lost_reply |= not limited
                    attempt += 1
                problem = reply.summary()
            waited, retried = waited + wait, True
            self._wait(wait, problem, patient=waited <= self.limits.patience)

    def _wait(self, seconds: float, problem: str, *, patient: bool) -> None:
        until = time.monotonic() + seconds
        if not patient or until >= self._network.deadline:
            raise OutboundError(
                f"{problem}, and a retry would have to wait {seconds:,.0f} seconds, "
                "which is beyond the time that the request has. Try later."
            )
        while (left := until - time.monotonic()) > 0:
            self.tick(f"Waiting to try again: {problem}")
            time.sleep(min(left, TICK_SECONDS))

    def _send(
        self, request: httpx.Request, server: str, into: IO[bytes] | None, *, with_body: bool = True
    ) -> Reply:
        url = request.url
        self._network.exempt = self.trusted or is_listed(str(url), settings.KGPORTAL_PRIVATE_HOSTS)
        body = io.BytesIO() if into is None else into
        body.seek(0)
        body.truncate()
        with self._pool.stream(
            request.method,
            httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path),
            headers=request.headers.raw,
            content=request.content or None,
            extensions={"timeout": dict.fromkeys(["connect", "read", "write"], self.limits.timeout)},
        ) as response:
            quotable = not self.secrets and request.method == "GET"
            reply = Reply(response.status, httpx.Headers(response.headers), body, str(url), server, quotable)
            if with_body and reply.status not in {204, 304, *REDIRECTS}:
                limit = min(self.limits.max_bytes, MEMORY_LIMIT) if into is None else self.limits.max_bytes
                self._receive(response, reply, limit)
        body.seek(0)
        return reply

    def _receive(self, response: httpcore.Response, reply: Reply, limit: int) -> None:
        too_large = OutboundError(
            f"The reply of {reply.server} is over the limit of {filesizeformat(limit)}."
        )
        announced = reply.headers.get("Content-Length", "")
        if announced.isdecimal() and int(announced) > limit:
            raise too_large
        size, ticked = 0, time.monotonic()
        for chunk in decoded(response.iter_stream(), reply.headers.get("Content-Encoding", "")):
            size += len(chunk)
            if size > limit:
                raise too_large
            reply.body.write(chunk)
            if time.monotonic() - ticked > TICK_SECONDS:
                self.tick(f"Downloading from {reply.server}: {filesizeformat(size)}")
                ticked = time.monotonic()


FAILURES = (httpcore.TimeoutException, httpcore.NetworkError, httpcore.ProtocolError, BadBodyError)
NEVER_SENT = (httpcore.ConnectError, httpcore.ConnectTimeout)


def _private(server: str) -> PrivateHostError:
    return PrivateHostError(
        f"{server} is at a private address, which the portal does not reach. "
        "The operator can add its host to KGPORTAL_PRIVATE_HOSTS."
    )


def _describe(error: Exception, limits: Limits) -> str:
    match error:
        case httpcore.TimeoutException():
            return f"was silent for {limits.timeout:g} seconds"
        case httpcore.ConnectError():
            return f"could not be reached: {error}"
        case httpcore.LocalProtocolError():
            return "was not asked: a header of the request is malformed"
        case BadBodyError():
            return f"sent a reply that cannot be read: {error}"
        case _:
            return "sent a reply that is cut off or is not HTTP"


def resolve(base: str, link: str) -> str:
    """The HTTP address that a link, perhaps relative, leads to."""
    try:
        url = httpx.URL(urljoin(base, link.strip()))
        if url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 65536:
            return str(url.copy_with(fragment=None))
    except (httpx.InvalidURL, ValueError):
        pass
    what = "The server points to something that is" if link else "That is"
    raise OutboundError(f"{what} not a valid http:// or https:// address.")
