"""Editing one type, property or relation, as a decision that leaves mappings and stored data valid."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db.models import ProtectedError

from kgportal.errors import ConflictError, PortalError
from kgportal.formats.documents import Document, ProblemsError
from kgportal.models import Project, Role, User
from kgportal.text import clean
from mappings import models
from mappings.definitions.checks import check_mapping
from mappings.definitions.versions import spec_of
from mappings.history import references
from mappings.history.kinds import Kind, Reference, RefType, State
from mappings.history.log import decide, decide_if_changed
from mappings.history.optimistic_lock import as_seen
from mappings.models import KEYWORD, NAME, Change, Decision, Field, NodeType, Property, Relation
from mappings.models.schema import CONCEPT_LABEL
from mappings.schema.declarations import declarations, declarations_in, save_schema
from mappings.schema.names import check_new_name
from mappings.schema.spec import NOUNS, SchemaSpec

MODELS: dict[str, Any] = {"types": NodeType, "properties": Property, "relations": Relation}
_REF_TYPES = {"types": RefType.TYPE, "properties": RefType.PROPERTY, "relations": RefType.RELATION}


def save_element(
    user: User | None, section: str, name: str, declaration: dict[str, Any], seen: str = "", note: str = ""
) -> Decision | None:
    """Add an element or, given the version that was seen of it, change it."""
    with Project.lock(), in_plain_words():
        spec = Document({section: {clean(name): declaration}}).read_as(SchemaSpec)
        [(name, state)] = declarations_in(spec)[section].items()
        old = as_seen("schema", f"{section}/{name}", seen)
        if old is None:
            check_new_name(NOUNS[section], name, declarations()[section])
        summary = f"{'Add' if old is None else 'Change'} the {NOUNS[section]} {name}"
        return decide_if_changed(user, "schema", summary, {"schema": {f"{section}/{name}": state}}, note)


def delete_element(user: User | None, section: str, name: str) -> Decision:
    return decide(
        user, "schema", f"Delete the {NOUNS[section]} {name}", {"schema": {f"{section}/{name}": None}}
    )


@contextmanager
def in_plain_words() -> Iterator[None]:
    """Drop the file and line from a document's problems, since a form has neither."""
    try:
        yield
    except ProblemsError as error:
        raise PortalError("\n".join(problem.message for problem in error.problems)) from None


class SchemaElements(Kind):
    """The subject is `SECTION/NAME`, and the state its declaration as in `project.yaml`."""

    replayed = False
    role = Role.ADMIN
    depends_on = frozenset({RefType.PROPERTY, RefType.TYPE, RefType.VOCABULARY})

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        return {subject: state for subject, state in _by_subject().items() if subject in subjects}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        known = set(_mapping_problems())
        for subject, state in states.items():
            section, name = subject.split("/", 1)
            if state is None:
                _delete(section, name)
            else:
                _put(section, name, state)
        if broken := [problem for problem in _mapping_problems() if problem not in known]:
            raise ConflictError("\n".join(["That would break a mapping.", *broken]))

    def name(self, subject: str) -> str:
        section, name = subject.split("/", 1)
        return f"the {NOUNS[section]} {name}"

    def describe(self, state: State) -> str:
        return "not declared" if state is None else "declared"

    def references(self, states: Mapping[str, State]) -> Iterator[tuple[str, Reference]]:
        for subject, state in states.items():
            types = [*state.get("domain", ()), *filter(None, map(state.get, ("is_a", "from", "to")))]
            for type, names in (
                (RefType.TYPE, types),
                (RefType.PROPERTY, state.get("merge_on", ())),
                (RefType.PROPERTY, [*state.get("required", ()), *state.get("recommended", ())]),
                (RefType.PROPERTY, state.get("identified_by", ())),
                (RefType.VOCABULARY, state.get("vocabularies", ())),
            ):
                yield from ((subject, Reference(type, name)) for name in names)

    def referring_to(self, references: Collection[Reference]) -> dict[str, State]:
        return _by_subject()

    def introduces(self, change: Change) -> list[Reference]:
        section, name = change.subject.split("/", 1)
        if section not in _REF_TYPES or change.after is None:
            return []
        new = change.before is None or _kind(change.before) != _kind(change.after)
        return [Reference(_REF_TYPES[section], name)] if new else []

    def example(self, subject: str, state: State) -> tuple[str, str]:
        section, name = subject.split("/", 1)
        return section, name


def _by_subject() -> dict[str, State]:
    return {
        f"{section}/{name}": state
        for section, elements in declarations().items()
        for name, state in elements.items()
    }


def _put(section: str, name: str, state: State) -> None:
    now = declarations()
    if (old := now[section].get(name)) is not None:
        _protect_stored(section, name, old, state)
    data = {section: {name: state}}
    if section == "properties":  # To have their `merge_on` checked again.
        data["types"] = {
            type: each for type, each in now["types"].items() if name in each.get("merge_on", ())
        }
    with in_plain_words():
        save_schema(Document(data))


def _protect_stored(section: str, name: str, old: State, new: State) -> None:
    if section == "relations" and old.get("undirected") != new.get("undirected"):
        if sources := _names(models.Mapping.objects.filter(edge_entries__relation__name=name)):
            raise ConflictError(
                f"Edges of '{name}' are stored for {sources}, so its direction stays. Add another relation."
            )
    elif section == "relations" and CONCEPT_LABEL in {old.get("to")} ^ {new.get("to")}:
        stored = models.Mapping.objects.filter(edge_entries__relation__name=name)
        if not NodeType.objects.filter(name=CONCEPT_LABEL).exists() and (sources := _names(stored)):
            raise ConflictError(
                f"Edges of '{name}' are stored for {sources}, so it cannot change between ending at nodes "
                "and at concepts. Add another relation."
            )
    elif section == "properties" and (was := _kind(old)) != _kind(new):
        # Any stored value is valid text.
        harmless = _kind(new) == Property.Kind.TEXT and was != Property.Kind.CONCEPT
        if not harmless and (sources := _names(models.Mapping.objects.filter(fields__property__name=name))):
            raise ConflictError(
                f"'{name}' is mapped as {was} in {sources}, whose stored values may not be {_kind(new)}. "
                "Add another property, and map the column to that."
            )


def _kind(declaration: State) -> str:
    return "concept" if "vocabularies" in declaration else declaration.get("type", "text")


def _delete(section: str, name: str) -> None:
    if section == "properties" and name in (NAME, KEYWORD):
        raise PortalError(f"'{name}' is built in.")
    if section in _REF_TYPES and (found := references.uses([Reference(_REF_TYPES[section], name)])):
        elements = [use for use in found if use.kind == "schema" and not use.decision]
        decisions = references.in_words(use for use in found if use not in elements)
        how = {
            use.subject: " (its nodes merge on it)"
            for use in elements
            if name in use.state.get("merge_on", ())
        }
        needs = ", ".join(
            filter(None, [*(f"{use}{how.get(use.subject, '')}" for use in elements), decisions])
        )
        raise ConflictError(f"'{name}' cannot be deleted. It is needed by {needs}. It can be made inactive.")
    try:
        MODELS[section].objects.filter(name=name).delete()
    except ProtectedError as error:
        users = sorted({_user_of(each) for each in error.protected_objects})
        raise ConflictError(
            f"'{name}' cannot be deleted: {', '.join(users)} {'uses' if len(users) == 1 else 'use'} it. "
            "What is no longer needed can be made inactive."
        ) from None


def _user_of(row: Any) -> str:
    if isinstance(row, Field | models.NodeEntry | models.EdgeEntry):
        return f"the source {row.mapping}"
    return "stored data"


def _mapping_problems() -> Iterator[str]:
    for mapping in models.Mapping.objects.exclude(versions=None).order_by("name"):
        for problem in check_mapping(spec_of(mapping.current())):
            yield f"Source {mapping}, {problem}"


def _names(mappings: Any) -> str:
    return ", ".join(sorted(set(mappings.values_list("name", flat=True))))
