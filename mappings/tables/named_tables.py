"""Creating and deleting the tables that mappings name."""

from collections.abc import Collection, Mapping

from kgportal.errors import ConflictError, PortalError
from kgportal.files.names import check_name
from kgportal.models import Project, User
from kgportal.text import clean
from mappings.definitions.lookup_tables import mappings_using
from mappings.history import references
from mappings.history.kinds import Kind, Reference, RefType, State
from mappings.history.log import decide
from mappings.history.table_entries import entries_in
from mappings.models import Decision, Table


def create_table(user: User | None, name: str, note: str = "") -> Decision:
    name = clean(name)
    with Project.lock():
        check_name("table", name, Table.objects.values_list("name", flat=True))
        return decide(user, "create", f"Create the table {name}", {"table": {name: True}}, note)


def delete_table(user: User | None, table: Table, note: str = "") -> Decision:
    """Its rules go with it, and come back with an undo."""
    if table.name.startswith("@"):
        raise PortalError(f"The table {table} holds decisions, and stays. Remove its rules instead.")
    with Project.lock():
        _require_unused(table)
        edits = {"rule": dict.fromkeys(entries_in(table)), "table": {table.name: None}}
        return decide(user, "delete", f"Delete the table {table}", edits, note)


class Tables(Kind):
    """The subject is a table's name, and the state says that it exists."""

    replayed = False

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        return dict.fromkeys(Table.objects.filter(name__in=subjects).values_list("name", flat=True), True)

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        for name, exists in states.items():
            if exists:
                check_name("table", name, Table.objects.exclude(name=name).values_list("name", flat=True))
                Table.objects.get_or_create(name=name)
            elif table := Table.objects.filter(name=name).first():
                _require_unused(table)
                if table.rules.exists():
                    raise ConflictError(f"The table {table} has gained rules since, which would be lost.")
                table.fields.update(table=None)
                table.delete()

    def name(self, subject: str) -> str:
        return f"the table {subject}"

    def describe(self, state: State) -> str:
        return "it exists" if state else "no such table"


def _require_unused(table: Table) -> None:
    # The values of a field that a mapping has dropped stay until its source runs again.
    fields = table.fields.filter(active=True) | table.fields.filter(terms__uses__gt=0)
    names = {*fields.values_list("mapping__name", flat=True), *(each.name for each in mappings_using(table))}
    if names:
        raise ConflictError(
            f"The table {table} is used by {', '.join(sorted(names))}. "
            "Take it out of that mapping and run the source first."
        )
    if proposed := list(references.uses_in_proposals([Reference(RefType.TABLE, table.name)])):
        raise ConflictError(
            f"The table {table} is named by {references.in_words(proposed)}. Answer those first."
        )
