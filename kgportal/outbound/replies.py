"""A server's reply, received whole."""

import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import IO, Any

import httpx

from kgportal.outbound import OutboundError

QUOTED = r'"(?:[^"\\]|\\.)*"'
LINK = re.compile(rf'<([^<>]*)>((?:{QUOTED}|[^,"<])*)')
"""One link of a `Link` header (RFC 8288): its target, which may hold `;` and `,`, and its parameters."""
LINK_PARAMETER = re.compile(rf";\s*([\w*-]+)\s*=\s*({QUOTED}|[^;]*)")
RATE_LIMIT_PREFIXES = ("X-RateLimit", "X-Rate-Limit", "RateLimit")
EPOCH_SECONDS_FROM = 10**9
"""A limit's reset is given as a delay, or as a Unix time in seconds or milliseconds. Its size tells which."""


@dataclass
class Reply:
    status: int
    headers: httpx.Headers = field(repr=False)
    body: IO[bytes] = field(repr=False)
    url: str = field(repr=False)
    """The address after redirects. It may hold a credential."""
    server: str
    """What to call that address in a message."""
    quotable: bool
    """Whether a message may quote the body: not if the request held a secret, which it might repeat."""
    retried: bool = False
    """Whether the request had to be sent more than once."""
    lost_reply: bool = False
    """Whether the server may have acted on an earlier attempt, whose reply did not arrive."""

    @property
    def content(self) -> bytes:
        self.body.seek(0)
        return self.body.read()

    @property
    def media_type(self) -> str:
        return self.headers.get("Content-Type", "").partition(";")[0].strip().lower()

    def head(self, size: int) -> bytes:
        self.body.seek(0)
        start = self.body.read(size)
        self.body.seek(0)
        return start

    def json(self) -> Any:
        try:
            return json.loads(self.content)
        except (ValueError, RecursionError) as error:
            cause = "it is a web page" if self.is_web_page() else f"it is cut off or malformed ({error})"
            raise OutboundError(f"The reply of {self.server} is not JSON: {cause}.") from None

    def is_web_page(self) -> bool:
        return self.head(512).lstrip(b"\xef\xbb\xbf \t\r\n").lower().startswith((b"<!doctype html", b"<html"))

    def link(self, relation: str) -> str | None:
        """The target, perhaps relative, that the `Link` header gives for a relation."""
        for target, parameters in LINK.findall(self.headers.get("Link", "")):
            for name, value in LINK_PARAMETER.findall(parameters):
                if name.lower() == "rel" and relation in value.strip("\"' ").lower().split():
                    return target.strip()
        return None

    def retry_after(self) -> float | None:
        """The seconds that the server asks to be left alone for, or until its rate limit is reset."""
        if (seconds := self._asked_wait()) is not None:
            return seconds
        reset = self._rate_limit("Reset")
        if reset is None or not self.is_rate_limit() or self._rate_limit("Remaining"):
            return None
        if reset < EPOCH_SECONDS_FROM:
            return reset
        unix_time = reset if reset < 1000 * EPOCH_SECONDS_FROM else reset / 1000
        return max(0, unix_time - self._now().timestamp())

    def is_rate_limit(self) -> bool:
        """Whether the server turned the request away for now, without acting on it."""
        if self.status != 403:
            return self.status == 429 or (self.status == 503 and self._asked_wait() is not None)
        # GitHub answers 403 to too many requests. Invenio adds Retry-After to every reply, whatever it is.
        remaining = self._rate_limit("Remaining")
        return (
            remaining == 0
            or (remaining is None and "Retry-After" in self.headers)
            or b"rate limit" in self.head(512).lower()
        )

    def _asked_wait(self) -> float | None:
        if (seconds := self._number("Retry-After")) is not None:
            return seconds
        until = self.date("Retry-After")
        return max(0, (until - self._now()).total_seconds()) if until else None

    def _now(self) -> datetime:
        """By the server's own clock, which may differ from ours."""
        return self.date("Date") or datetime.now(UTC)

    def _rate_limit(self, name: str) -> float | None:
        numbers = (self._number(f"{prefix}-{name}") for prefix in RATE_LIMIT_PREFIXES)
        return next((number for number in numbers if number is not None), None)

    def _number(self, header: str) -> float | None:
        text = self.headers.get(header, "").strip()
        return float(text) if text.replace(".", "", 1).isdecimal() else None

    def date(self, header: str) -> datetime | None:
        try:
            moment = parsedate_to_datetime(self.headers.get(header, ""))
        except (ValueError, OverflowError):
            return None
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

    def summary(self) -> str:
        return f"{self.server} answered {self.status} {httpx.codes.get_reason_phrase(self.status)}".strip()

    def raise_for_status(self) -> None:
        # 206 is a part of a body, which was never asked for.
        if 200 <= self.status < 300 and self.status != 206:
            return
        message = f"{self.summary()}."
        if self.quotable and self.media_type.endswith(("json", "text/plain")):
            words = " ".join(self.head(200).decode(errors="replace").replace("\0", "").split())
            message += f" It said: {words}" if words else ""
        raise OutboundError(message)
