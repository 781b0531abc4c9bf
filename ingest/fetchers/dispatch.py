"""Checks and fetches a source, whatever its fetcher."""

import json
from dataclasses import dataclass, replace

from django.utils.crypto import salted_hmac
from pydantic import ValidationError

from ingest import landing
from ingest.fetchers import registry, written_keys
from ingest.fetchers.base import FetchContext, Fetched, Fetcher
from ingest.fetchers.spec import RESOLVED, FetchSpec
from ingest.fetchers.variables import Variables
from kgportal.errors import PortalError
from kgportal.outbound.secrets import redact, secrets_in


def check(spec: FetchSpec, context: FetchContext) -> list[str]:
    """Every problem that can be known without fetching."""
    try:
        _prepare(spec, context)
    except NotReadyError as error:
        return error.problems
    except PortalError as error:
        return [str(error)]
    return []


def fetch(spec: FetchSpec, context: FetchContext) -> Fetched:
    """Land everything that the source holds now, or raise `PortalError`."""
    ready = _prepare(spec, context)
    try:
        fetched = ready.fetcher.fetch(ready.spec, ready.context)
    except Exception as error:
        if not ready.context.secrets:
            raise
        # Changed in place, so that a cancellation keeps its class; a traceback would show the causes too.
        error.args = tuple(redact(a, ready.context.secrets) if isinstance(a, str) else a for a in error.args)
        raise error from None
    if (
        ready.spec.checksum
        and context.first_pages is None
        and (found := checksum_of(fetched)) != ready.spec.checksum
    ):
        pinned = spec.checksum or f"${dict(spec)['checksum_env']}"
        raise PortalError(
            f"The source's checksum is pinned to {pinned}, but what was fetched has {found}. "
            "If the change is expected, update or remove 'checksum'."
        )
    if ready.fingerprint and fetched.state:
        return replace(fetched, state={**fetched.state, "variables": ready.fingerprint})
    return fetched


def checksum_of(fetched: Fetched) -> str:
    """The checksum to pin: a single file's own, else that of all the files as a folder."""
    if len(fetched.files) == 1 and not fetched.separate:
        return fetched.files[0].checksum
    return landing.folder_checksum(fetched.files)


class NotReadyError(PortalError):
    def __init__(self, *problems: str) -> None:
        self.problems = list(dict.fromkeys(problems))
        super().__init__("\n".join(self.problems))


@dataclass(frozen=True)
class _Prepared:
    fetcher: Fetcher
    spec: FetchSpec
    context: FetchContext
    fingerprint: str | None
    """Changes with the variables' values, without giving them away."""


def _prepare(spec: FetchSpec, context: FetchContext) -> _Prepared:
    variables = Variables(context.trusted)
    written = spec.model_dump(exclude_defaults=True)
    settings = variables.substitute(written)
    if variables.problems:
        raise NotReadyError(*variables.problems)
    secrets = written_keys.find(written) | secrets_in(variables.values)
    try:
        spec = FetchSpec.model_validate(settings, context=RESOLVED)
    except ValidationError as error:
        lead = f"With the value of {' and '.join(variables.values)}, " if variables.values else ""
        problems = [
            f"{lead}'{'.'.join(map(str, ['fetch', *detail['loc']]))}' is not valid: "
            + detail["msg"].removeprefix("Value error, ")
            for detail in error.errors()
        ]
        raise NotReadyError(*(redact(problem, secrets) for problem in problems)) from None

    fingerprint = None
    if variables.values:
        values = json.dumps(variables.values, sort_keys=True)
        # Stored runs hold this digest, so the salt must not change.
        fingerprint = salted_hmac("ingest.fetchers.fetching", values, algorithm="sha256").hexdigest()
    # Another address or account may see other data, so what was fetched before no longer counts.
    same = context.previous is not None and context.previous.state.get("variables") == fingerprint
    tick = context.tick
    context = replace(
        context,
        previous=context.previous if same else None,
        secrets=secrets,
        tick=lambda doing: tick(redact(doing, secrets)),
    )

    fetcher: Fetcher = registry.class_of(spec.kind)()
    variables.check_destination(fetcher.address(spec))
    if problems := variables.problems + [redact(text, secrets) for text in fetcher.check(spec, context)]:
        raise NotReadyError(*problems)
    return _Prepared(fetcher, spec, context, fingerprint)
