"""A server's reply, received whole."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import IO, Any

import httpx

from kgportal.outbound import OutboundError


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
        links = httpx.Response(self.status, headers={"Link": self.headers.get("Link", "").encode()}).links
        return next(
            (link["url"] for name, link in links.items() if relation in str(name).lower().split()), None
        )

    def retry_after(self) -> float | None:
        """The seconds that the server asks to be left alone for."""
        text = self.headers.get("Retry-After", "").strip()
        if text.replace(".", "", 1).isdecimal():
            return float(text)
        if until := self.date("Retry-After"):
            # By the server's own clock, which may differ from ours.
            return max(0, (until - (self.date("Date") or datetime.now(UTC))).total_seconds())
        return None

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
