"""Adding a ready-made vocabulary, and offering what newer packages say of it."""

from typing import Any

from django.db.models.functions import Lower

from kgportal.models import Project
from vocabularies.actions import unsaved_vocabulary
from vocabularies.imports import ImportReport, import_scheme
from vocabularies.models import Version, Vocabulary
from vocabularies.ready_made.catalogue import READY_MADE, ReadyMade, ready_made
from vocabularies.updates.waiting_versions import stage_scheme


def not_added() -> list[ReadyMade]:
    """Those that the portal has neither from their packages nor, under the same code, from elsewhere."""
    taken = {name for row in Vocabulary.objects.values_list("builtin", Lower("code")) for name in row}
    return [each for each in READY_MADE.values() if each.name not in taken]


def add_ready_made(name: str, code: str = "", **settings: Any) -> tuple[Vocabulary, ImportReport]:
    """A new vocabulary with the settings of `save_vocabulary`. Its code is the name, unless one is given."""
    made = ready_made(name)
    scheme = made.scheme()
    with Project.lock():
        vocabulary = unsaved_vocabulary(code or name, **settings)
        vocabulary.builtin = name
        return vocabulary, import_scheme(vocabulary, made.edition, scheme, made.checksum)


def load_ready_made(vocabulary: Vocabulary, made: ReadyMade) -> None:
    """Make what the installed packages give the current version, with no review."""
    if vocabulary.checksum != made.checksum:
        import_scheme(vocabulary, made.edition, made.scheme(), made.checksum)
        Version.objects.waiting().filter(vocabulary=vocabulary, checksum=made.checksum).delete()


def offer_new_versions() -> None:
    """Stage what upgraded packages give. Each edition is offered once, so a discarded one stays away."""
    for vocabulary in Vocabulary.objects.filter(builtin__in=READY_MADE):
        made, part = READY_MADE[vocabulary.builtin], f"edition offered for {vocabulary.code}"
        if made.checksum not in (vocabulary.checksum, Project.get().loaded.get(part)):
            stage_scheme(vocabulary, made.edition, made.scheme(), made.checksum)
            with Project.lock() as project:
                project.loaded[part] = made.checksum
                project.save(update_fields=["loaded"])
