"""`decisions.csv`: the whole history, a line for each change or comment, for another portal to import."""

import json
from collections.abc import Callable, Iterator
from datetime import datetime
from uuid import UUID

from django.utils.timezone import is_aware, make_aware

from kgportal.db.bulk import batched
from kgportal.errors import ConflictError, PortalError
from kgportal.formats.formulas import restore as restore_cell
from kgportal.formats.tables import read_rows
from kgportal.models import Project, User
from mappings.history import kinds
from mappings.history.comments import check_subject
from mappings.history.log import by_whom, last_decisions, restore_states
from mappings.models import Change, Comment, Decision
from mappings.resolution.refresh import deferred_resolution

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
    "status",
    "reviewer",
    "proposal",
    "would_undo",
)
_OPTIONAL = dict.fromkeys(COLUMNS[-4:], "")
_LINKS = ("undoes", "proposal", "would_undo")
_COMMENT = "comment"


def history_rows() -> Iterator[tuple[str, ...]]:
    changes = Change.objects.select_related(*(f"decision__{link}" for link in _LINKS))
    changes = changes.order_by("decision_id", "id")
    for change in changes.iterator(2000):
        decision = change.decision
        yield (
            str(decision.uuid),
            decision.created.isoformat(),
            *(decision.author, decision.action, decision.summary, decision.note),
            _uuid(decision.undoes),
            change.kind,
            change.subject,
            *(
                json.dumps(state, ensure_ascii=False, sort_keys=True)
                for state in (change.before, change.after)
            ),
            *(decision.status, decision.reviewer, _uuid(decision.proposal), _uuid(decision.would_undo)),
        )
    for comment in Comment.objects.iterator(2000):
        cells = {"time": comment.created.isoformat(), "author": comment.author, "note": comment.text}
        cells |= {"kind": _COMMENT, "subject": comment.subject}
        yield tuple(cells.get(column, "") for column in COLUMNS)


def _uuid(decision: Decision | None) -> str:
    return str(decision.uuid) if decision else ""


def import_history(
    name: str,
    data: bytes,
    *,
    force: bool = False,
    remark: Callable[[list[str]], None] = lambda remarks: None,
) -> int:
    """Import and apply the decisions that this portal lacks. Returns their number.

    `remark` is called with the table reader's warnings about the file.
    """
    with Project.lock(), deferred_resolution():
        known = Decision.objects.in_bulk(field_name="uuid")
        listed: set[UUID] = set()
        changes, linked, comments = [], [], []
        new: dict[UUID, Decision] = {}
        rows = read_rows(name, data, expected=COLUMNS, exact=True)
        remark(rows.remarks)
        for number, row in rows:
            try:
                cells = {column: restore_cell((_OPTIONAL | row)[column]) for column in COLUMNS}
                if cells["kind"] == _COMMENT:
                    comments.append(_parse_comment(cells))
                    continue
                decision, links, change = _parse(cells)
            except KeyError as error:
                raise PortalError(f"{name}: The column {error} is missing.") from None
            except (ValueError, PortalError) as error:
                raise PortalError(f"{name}, row {number}: {error}") from None
            listed.add(decision.uuid)
            if here := known.get(decision.uuid):
                if here.proposed and not decision.proposed:
                    here.status, here.reviewer = decision.status, decision.reviewer
                    here.save(update_fields=["status", "reviewer"])
                continue
            for link, uuid in links.items() if decision.uuid not in new else ():
                if uuid not in new and uuid not in known:
                    raise PortalError(f"{name}, row {number}: It refers to {uuid}, which no earlier row has.")
                linked.append((decision, link, new.get(uuid) or known[uuid]))
            change.decision = new.setdefault(decision.uuid, decision)
            changes.append(change)

        taken = [change for change in changes if change.decision.status == Decision.Status.TAKEN]
        replayed = [kind for kind in kinds.names() if kinds.kind(kind).replayed]
        effects = {kind: _effect(name, kind, taken, listed, force) for kind in replayed}
        _save(list(new.values()), linked, changes)
        _save_comments(comments)
        try:
            for kind, states in effects.items():
                restore_states(kind, states)
        except PortalError as error:
            raise PortalError(f"{name}: {error}") from None
        except (KeyError, TypeError, ValueError) as error:
            raise PortalError(f"{name}: A subject or state is not as `dump` wrote it ({error!r}).") from None
        return len(new)


def _time(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time if is_aware(time) else make_aware(time)


def _parse_comment(row: dict[str, str]) -> Comment:
    check_subject(row["subject"])
    return Comment(
        subject=row["subject"], text=row["note"], author=row["author"][:150], created=_time(row["time"])
    )


def _parse(row: dict[str, str]) -> tuple[Decision, dict[str, UUID], Change]:
    decision = Decision(
        uuid=UUID(row["decision"]),
        created=_time(row["time"]),
        status=Decision.Status(row["status"] or Decision.Status.TAKEN),
        reviewer=row["reviewer"][:150],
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
    return decision, {link: UUID(row[link]) for link in _LINKS if row[link]}, change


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


def _save(
    decisions: list[Decision], linked: list[tuple[Decision, str, Decision]], changes: list[Change]
) -> None:
    users = User.objects.in_bulk(field_name="username")
    for decision in decisions:
        decision.user = users.get(decision.author)
    Decision.objects.bulk_create(decisions, batch_size=1000)
    for entry, link, original in linked:
        # Where both portals undid or approved it, this portal's entry keeps the link.
        if link == "would_undo" or not Decision.objects.filter(**{link: original}).exists():
            setattr(entry, link, original)
            entry.save(update_fields=[link])
    for some in batched(changes, 1000):
        Change.objects.bulk_create(some)


def _save_comments(comments: list[Comment]) -> None:
    known = set(Comment.objects.values_list("subject", "author", "created"))
    new = [each for each in comments if (each.subject, each.author, each.created) not in known]
    Comment.objects.bulk_create(new, batch_size=1000)
