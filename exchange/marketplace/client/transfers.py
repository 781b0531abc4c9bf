"""Starting, carrying out and cancelling dry runs, pushes and imports.

With `here`, the caller goes on to `carry_out` the transfer. Otherwise a worker does.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from exchange.marketplace.client.targets import require_idle
from exchange.models.marketplace import Category, LineOutcome, Target, Transfer
from ingest.models import Source
from kgportal.accounts.roles import check_role
from kgportal.errors import ConflictError, PortalError, did_you_mean
from kgportal.jobs import runner
from kgportal.jobs.cancellation import StoppedError
from kgportal.jobs.claims import Claim
from kgportal.jobs.heartbeats import held_here
from kgportal.jobs.kinds import JobKind
from kgportal.models import Project, Role, User
from kgportal.models.jobs import ACTIVE, JobStatus
from mappings.models import Property

DESCRIPTION = "description"
KEPT = 50
"""Transfers of each Marketplace."""


class Transfers(JobKind[Transfer]):
    model = Transfer

    def __init__(self, show: Callable[[str], None] = lambda doing: None) -> None:
        self.show = show

    def perform(self, claim: Claim[Transfer]) -> None:
        from exchange.marketplace.client.imports import import_vocabularies
        from exchange.marketplace.client.push import Push
        from exchange.marketplace.client.remote import connect
        from exchange.marketplace.client.report import TransferReport

        transfer = claim.job
        wanted = Transfer.objects.filter(pk=transfer.pk, status=JobStatus.RUNNING, stopping=False)

        def tick(doing: str) -> None:
            if not wanted.exists():
                raise StoppedError
            claim.tick(doing)
            self.show(doing)

        report, importing = TransferReport(transfer), transfer.action == Transfer.Action.IMPORT
        try:
            with connect(transfer.target, tick, signed_in=not importing) as remote:
                if importing:
                    import_vocabularies(transfer, remote, report)
                else:
                    transfer.role = remote.role
                    transfer.save(update_fields=["role"])
                    Push(transfer, remote, report).run()
        finally:
            report.save()
        if report.counts[LineOutcome.REFUSED]:
            raise PortalError(f"{transfer.target} refused some items. {report}")
        claim.end(JobStatus.SUCCEEDED, f"{report} {transfer.moderation}".strip())


def start_dry_run(
    user: User | None,
    target: Target,
    source: str,
    category: str,
    type: str = "",
    description: str = "",
    *,
    here: bool = False,
) -> Transfer:
    from exchange.marketplace.client.items import types_of
    from exchange.marketplace.client.remote import password_of

    sources = Source.objects.in_bulk(field_name="name")
    _require_among("source", source, sources)
    if sources[source].published_id is None or not (types := types_of(sources[source])):
        raise PortalError(f"{sources[source]} has no records yet. Run it first.")
    _require_among("category", category, Category.values)
    _require_among(f"type in {source}", type or types[0], types)
    if description:
        texts = Property.objects.filter(kind=Property.Kind.TEXT).values_list("name", flat=True)
        _require_among("text property", description, list(texts))
    password_of(target)
    options = {"category": category, "type": type or types[0], "description": description or DESCRIPTION}
    return _start(user, target, Transfer.Action.DRY_RUN, here, source=source, **options)


def start_push(user: User | None, after: Transfer, *, here: bool = False) -> Transfer:
    """Send what a dry run showed, or the rest of a push that stopped."""
    if not after.sendable:
        raise ConflictError(
            f"A push follows a dry run that succeeded or a push that stopped. {after} is neither."
        )
    options = {name: getattr(after, name) for name in ("source", "type", "category", "description")}
    return _start(user, after.target, Transfer.Action.PUSH, here, **options)


def start_import(
    user: User | None, target: Target, vocabularies: Sequence[str], *, here: bool = False
) -> Transfer:
    if user:
        check_role(user, Role.ADMIN)
    return _start(user, target, Transfer.Action.IMPORT, here, vocabularies=list(dict.fromkeys(vocabularies)))


def cancel(transfer: Transfer) -> None:
    """A running transfer is only told to stop, and keeps others out until it has."""
    own = Transfer.objects.filter(pk=transfer.pk)
    if runner.cancel(own.filter(status=JobStatus.QUEUED), None):
        return
    if not own.filter(status__in=ACTIVE).update(stopping=True):
        raise ConflictError(f"{transfer} has already ended.")


def carry_out(pk: int, show: Callable[[str], None] = lambda doing: None) -> Transfer | None:
    return runner.run(Transfers(show), pk)


def _start(user: User | None, target: Target, action: str, here: bool, **options: Any) -> Transfer:
    if user:
        check_role(user, Role.CURATOR)
    with Project.lock():
        require_idle(target)
        Transfer.objects.filter(
            pk__in=list(target.transfers.values_list("pk", flat=True)[KEPT - 1 :])
        ).delete()
        transfer = target.transfers.create(user=user, action=action, **options, **held_here() if here else {})
        if not here:
            runner.send(transfer)
    return transfer


def _require_among(noun: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        hint = did_you_mean(name, known) or f" Choose from: {', '.join(known) or 'none'}."
        raise PortalError(f"There is no {noun} called '{name}'.{hint}")
