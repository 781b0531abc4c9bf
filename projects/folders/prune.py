"""The parts that an earlier `load` added, and that are no longer in the project folder."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial

from ingest.definitions.storage import definition_of
from ingest.models import Source
from ingest.runs import deletion
from kgportal.errors import PortalError
from mappings.history.table_entries import entries_in
from mappings.models import Table
from mappings.tables.named_tables import delete_table
from projects.folders.edits import EditGuard
from vocabularies.actions import delete_vocabulary
from vocabularies.models import KEYWORD_VOCABULARY, Concept, Vocabulary


@dataclass(frozen=True)
class Leftover:
    part: str
    edited: bool
    """Whether it was changed in the portal since it was loaded."""
    delete: Callable[[], object]

    def remove(self, guard: EditGuard) -> str | None:
        """Delete it, or give the reason why it stays."""
        if self.edited and not guard.force:
            return "It was edited in the portal. --force would remove it."
        try:
            self.delete()
        except PortalError as error:
            return str(error)
        del guard.loaded[self.part]
        return None


def sources(guard: EditGuard, in_folder: Collection[str]) -> Iterator[Leftover]:
    # One with no folder was made in the portal, perhaps under a name that a loaded one once had.
    for source in Source.objects.exclude(name__in=in_folder).exclude(folder=""):
        if (part := f"source {source.name}") in guard.loaded:
            edited = guard.was_edited(part, definition_of(source))
            yield Leftover(part, edited, partial(deletion.delete_source, None, source))


def tables(guard: EditGuard, in_folder: Collection[str]) -> Iterator[Leftover]:
    for table in Table.objects.exclude(name__in=in_folder).exclude(name__startswith="@"):
        if (part := f"table {table}") in guard.loaded:
            edited = guard.was_edited(part, rule_states(table))
            yield Leftover(
                part, edited, partial(delete_table, None, table, "The project folder has lost it.")
            )


def vocabularies(guard: EditGuard, in_folder: Collection[str]) -> Iterator[Leftover]:
    for vocabulary in Vocabulary.objects.exclude(code__in=[*in_folder, KEYWORD_VOCABULARY]):
        if (part := f"vocabulary {vocabulary.code}") in guard.loaded:
            edited = (
                vocabulary.concepts.filter(imported=False).exclude(status=Concept.Status.CANDIDATE).exists()
            )
            yield Leftover(part, edited, partial(delete_vocabulary, vocabulary))


def rule_states(table: Table) -> dict[str, object]:
    return {subject: entry.state() for subject, entry in entries_in(table).items()}
