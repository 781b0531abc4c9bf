"""`decisions.csv`: the whole history, a row for each change, which another portal can take over."""

import json
from collections.abc import Iterator
from datetime import datetime
from uuid import UUID

from django.utils.timezone import is_aware, make_aware

from kgportal.bulk import batched
from kgportal.downloads import restore as restore_cell
from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project, User
from kgportal.tabular import read_rows
from mappings.history import kinds
from mappings.history.recording import by_whom, last_decisions, restore
from mappings.models import Change, Decision
from mappings.resolution.refreshing import together

COLUMNS = (
    "decision",
    "time",
    "author",
    "action",
    "summary",
    "note",
    "undoes",
    "kind",
    "subject",
    "before",
    "after",
)


def history_rows() -> Iterator[tuple[str, ...]]:
    changes = Change.objects.select_related("decision__undoes").order_by("decision_id", "id")
    for change in changes.iterator(2000):
        decision = change.decision
        yield (
            str(decision.uuid),
            decision.created.isoformat(),
            *(decision.author, decision.action, decision.summary, decision.note),
            str(decision.undoes.uuid) if decision.undoes else "",
            change.kind,
            change.subject,
            *(
                json.dumps(state, ensure_ascii=False, sort_keys=True)
                for state in (change.before, change.after)
            ),
        )


def import_history(name: str, data: bytes, *, force: bool = False) -> int:
    """Take over the decisions that this portal lacks, with their effect. Gives their number."""
    with Project.lock(), together():
        known = Decision.objects.in_bulk(field_name="uuid")
        listed: set[UUID] = set()
        changes, undone = [], []
        new: dict[UUID, Decision] = {}
        for number, row in read_rows(name, data, expected=COLUMNS):
            try:
                decision, undoes, change = _parse({column: restore_cell(row[column]) for column in COLUMNS})
            except KeyError as error:
                raise PortalError(f"{name}: The column {error} is missing.") from None
            except (ValueError, PortalError) as error:
                raise PortalError(f"{name}, row {number}: {error}") from None
            listed.add(decision.uuid)
            if decision.uuid in known:
                continue
            if decision.uuid not in new and undoes:
                if undoes not in new and undoes not in known:
                    raise PortalError(f"{name}, row {number}: It undoes {undoes}, which no earlier row has.")
                undone.append((decision, new.get(undoes) or known[undoes]))
            change.decision = new.setdefault(decision.uuid, decision)
            changes.append(change)

        effects = {kind: _effect(name, kind, changes, listed, force) for kind in kinds.names()}
        _save(list(new.values()), undone, changes)
        try:
            for kind, states in effects.items():
                restore(kind, states)
        except PortalError as error:
            raise PortalError(f"{name}: {error}") from None
        except (KeyError, TypeError, ValueError) as error:
            raise PortalError(f"{name}: A subject or state is not as `dump` wrote it ({error!r}).") from None
        return len(new)


def _parse(row: dict[str, str]) -> tuple[Decision, UUID | None, Change]:
    time = datetime.fromisoformat(row["time"])
    decision = Decision(
        uuid=UUID(row["decision"]),
        created=time if is_aware(time) else make_aware(time),
        author=row["author"][:150],
        action=row["action"][:30],
        summary=row["summary"],
        note=row["note"],
    )
    before, after = (json.loads(row[column] or "null") for column in ("before", "after"))
    kind = kinds.kind(row["kind"])
    try:
        kind.name(row["subject"]), kind.describe(before), kind.describe(after)
    except (KeyError, TypeError, ValueError):
        raise PortalError("Its subject or states are not as `dump` wrote them.") from None
    change = Change(kind=row["kind"], subject=row["subject"], before=before, after=after)
    return decision, UUID(row["undoes"]) if row["undoes"] else None, change


def _effect(
    file: str, name: str, changes: list[Change], listed: set[UUID], force: bool
) -> dict[str, kinds.State]:
    """The states that new changes of one kind leave, where the portal does not have them already."""
    kind = kinds.kind(name)
    own = [change for change in changes if change.kind == name]
    first = {change.subject: change.before for change in reversed(own)}
    last = {change.subject: change.after for change in own}
    now = kind.read(last)
    states = {subject: state for subject, state in last.items() if state != now.get(subject)}
    for subject, decision in last_decisions(name, states).items():
        if decision.uuid not in listed and not force:
            raise ConflictError(
                f"{file} would overwrite {kind.name(subject)}, decided here{by_whom(decision)}. "
                "To let it, use --force."
            )
    if kind.dumped_elsewhere and not force:
        return {
            subject: state for subject, state in states.items() if now.get(subject) in (None, first[subject])
        }
    return states


def _save(decisions: list[Decision], undone: list[tuple[Decision, Decision]], changes: list[Change]) -> None:
    users = User.objects.in_bulk(field_name="username")
    for decision in decisions:
        decision.user = users.get(decision.author)
    Decision.objects.bulk_create(decisions, batch_size=1000)
    for entry, original in undone:
        # Where both portals undid it, this portal's undo keeps the link.
        if not Decision.objects.filter(undoes=original).exists():
            entry.undoes = original
            entry.save(update_fields=["undoes"])
    for some in batched(changes, 1000):
        Change.objects.bulk_create(some)
