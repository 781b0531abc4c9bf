"""Talking to one Marketplace."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from exchange.marketplace.client import replies
from exchange.models.marketplace import Category, Target
from ingest.fetchers.variables import Variables
from kgportal.errors import PortalError
from kgportal.formats.text import storable
from kgportal.outbound import OutboundError
from kgportal.outbound.client import Client, Credentials, Limits
from kgportal.outbound.replies import Reply
from kgportal.outbound.secrets import redact

S = TypeVar("S", bound=BaseModel)

PER_PAGE = 100
MOST_PAGES = 20_000
PATHS = {
    Category.TOOL.value: "tools-services",
    Category.TRAINING.value: "training-materials",
    Category.DATASET.value: "datasets",
    Category.PUBLICATION.value: "publications",
    Category.WORKFLOW.value: "workflows",
}


class RefusedError(OutboundError):
    """The Marketplace turned one write down, and so did not make it."""


class UncertainWriteError(OutboundError):
    """The Marketplace failed on one write, which it may or may not have made."""


def password_of(target: Target) -> str:
    if not target.username:
        raise PortalError(f"{target} has no account to push with. An admin can add one.")
    variables = Variables(target.trusted)
    password = variables.substitute({"password_env": target.password_env})["password"]
    variables.check_destination(target.url)
    if variables.problems:
        raise PortalError("\n".join(variables.problems))
    return password


@contextmanager
def connect(target: Target, tick: Callable[[str], None], *, signed_in: bool) -> Iterator["Remote"]:
    password = password_of(target) if signed_in else ""
    credentials = Credentials(target.url, secrets={password: target.password_env} if password else {})
    usual = Limits()
    # Each reply is one page at most, so a trickle need not get the time that a download has.
    limits = Limits(deadline=min(usual.deadline, 5 * usual.timeout))
    with Client(trusted=target.trusted, credentials=credentials, limits=limits, tick=tick) as client:
        remote = Remote(target, client)
        if signed_in:
            remote.sign_in(password)
        yield remote


def path_of(*segments: object) -> str:
    return "/".join(quote(str(segment), safe="") for segment in segments)


class Remote:
    def __init__(self, target: Target, client: Client) -> None:
        self.target, self.client = target, client
        self.role = ""
        """The account's role in the Marketplace, once it has signed in."""
        self._headers = {"Accept": "application/json"}

    def sign_in(self, password: str) -> None:
        reply = self._request(
            "POST", "auth/sign-in", json={"username": self.target.username, "password": password}
        )
        if reply.status in (401, 403):
            raise OutboundError(
                f"{reply.server} does not accept '{self.target.username}' "
                f"with the password in {self.target.password_env}."
            )
        reply.raise_for_status()
        if not (token := reply.headers.get("Authorization")):
            raise OutboundError(f"{reply.server} gave no token. Is that the address of a Marketplace's API?")
        self._headers["Authorization"] = token
        self.client.secrets = {**self.client.secrets, token.split()[-1]: "TOKEN"}
        self.role = (self.get(replies.Account, "auth/me") or replies.Account()).role

    def get(self, model: type[S], path: str, **query: str) -> S | None:
        """Read one thing. None on 404."""
        reply = self._request("GET", path, query=query)
        if reply.status == 404:
            return None
        reply.raise_for_status()
        return self._read(model, reply.json(), path)

    def every(self, model: type[S], path: str, *keys: str, **query: str) -> list[S]:
        """The whole of a paged list. `keys` lead from the reply to the list."""
        rows: list[S] = []
        hits, last = None, None
        for number in range(1, MOST_PAGES + 1):
            self.client.tick(f"Reading /api/{path}, page {number:,}")
            reply = self._request("GET", path, query=query | {"page": str(number), "perpage": str(PER_PAGE)})
            if reply.status == 404:
                raise OutboundError(f"{reply.server} has no /api/{path}.")
            reply.raise_for_status()
            envelope = data = reply.json()
            for key in keys:
                envelope, data = data, data.get(key) if isinstance(data, dict) else None
            if not isinstance(data, list):
                raise OutboundError(self._unlike(path, f"it has no list '{keys[-1]}'"))
            page = self._read(replies.Page, envelope, path)
            rows += [self._read(model, each, path) for each in data]
            steady = hits in (None, page.hits) and data != last
            hits, last = page.hits, data
            if not steady or not data or number >= page.pages:
                break
        if not steady or len(rows) != hits:
            raise OutboundError(
                f"The pages of /api/{path} at {self.target} do not add up to the {hits:,} entries announced. "
                "If the list changed meanwhile, try again."
            )
        return rows

    def write(self, model: type[S], method: str, path: str, body: Any, **query: str) -> S | None:
        """Send one write, and read the reply. None on 304: nothing changed."""
        reply = self._request(method, path, json=body, query=query)
        if reply.status == 304:
            return None
        if reply.status in (400, 409):
            raise RefusedError(self._reason(reply))
        if reply.status == 500:
            raise UncertainWriteError(f"{reply.server} failed on this write: {self._reason(reply)}")
        if reply.status in (401, 403):
            raise OutboundError(f"{reply.server} does not let '{self.target.username}' write to /api/{path}.")
        reply.raise_for_status()
        return self._read(model, reply.json(), path)

    def create(self, model: type[S], path: str, body: Any, **query: str) -> S:
        if made := self.write(model, "POST", path, body, **query):
            return made
        raise OutboundError(self._unlike(path, "it is empty"))

    def concepts(self, vocabulary: str) -> list[replies.Concept]:
        return self.every(replies.Concept, path_of("vocabularies", vocabulary), "conceptResults", "concepts")

    def item(self, category: str, persistent_id: str) -> replies.Item | None:
        """The latest version that the account may see, approved or not."""
        return self.get(replies.Item, path_of(PATHS[category], persistent_id), approved="false")

    def approved_item(self, category: str, persistent_id: str) -> replies.Item | None:
        return self.get(replies.Item, path_of(PATHS[category], persistent_id), approved="true")

    def public_item(self, category: str, persistent_id: str) -> replies.Item | None:
        """The approved version, as a visitor without an account sees it."""
        return Remote(self.target, self.client).approved_item(category, persistent_id)

    def _request(self, method: str, path: str, **options: Any) -> Reply:
        url = f"{self.target.url}/api/{path}"
        return self.client.request(method, url, headers=self._headers, check=False, **options)

    def _read(self, model: type[S], data: Any, path: str) -> S:
        try:
            return model.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the whole"
            raise OutboundError(self._unlike(path, f"{place}: {first['msg']}")) from None

    def _unlike(self, path: str, how: str) -> str:
        return f"The reply of {self.target} to /api/{path} is not as a Marketplace gives it ({how})."

    def _reason(self, reply: Reply) -> str:
        reason = reply.summary()
        with suppress(OutboundError, KeyError, TypeError, AttributeError):
            said = reply.json()
            errors = [f"{each['field']}: {each['message']}" for each in said.get("errors", ())]
            reason = " ".join(errors) or str(said["error"])
        return storable(redact(reason, self.client.secrets))[:1000]
