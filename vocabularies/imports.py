"""Importing a vocabulary, or a new version of one."""

import re
from collections import Counter
from dataclasses import dataclass, field
from hashlib import blake2b

from django.utils import timezone

from kgportal.db import bulk
from kgportal.garbage import seldom_collecting
from kgportal.models import Project
from vocabularies import storage
from vocabularies.files import is_sheet, read_file, unpacked
from vocabularies.handover import hand_over
from vocabularies.models import Concept, Vocabulary
from vocabularies.sheets import as_version
from vocabularies.skos.checks import check
from vocabularies.skos.data import ConceptData, Scheme
from vocabularies.skos.spreadsheets import read_sheet
from vocabularies.term_ids import prefixes_in
from vocabularies.versions import VersionPlan, plan_version

READER_REVISION = "3"
"""Raised when a release reads the same file differently, so that `load` imports each vocabulary again."""

_MOST_NAMED_IN_SIGNAL = 2000


@dataclass(frozen=True)
class ImportReport:
    added: int = 0
    changed: int = 0
    removed: int = 0
    warnings: list[str] = field(default_factory=list)
    differences: dict[str, list[ConceptData]] = field(default_factory=dict, repr=False)
    """The concepts that were added, removed, deprecated, relabelled, moved or otherwise edited."""

    def __str__(self) -> str:
        if not (self.added or self.changed or self.removed):
            return "No concept changed."
        return f"Concepts: {self.added:,} added, {self.changed:,} changed, {self.removed:,} removed."


def checksum_of(data: bytes, encoding: str | None = None) -> str:
    """The same bytes in another encoding are another version."""
    return blake2b(data, digest_size=16, key=(encoding or "").encode()[:64]).hexdigest()


def import_skos(
    vocabulary: Vocabulary, name: str, data: bytes, encoding: str | None = None, *, again: bool = False
) -> ImportReport:
    """Make the file the vocabulary's current version, all or nothing. A new vocabulary is saved too.

    The file of the current version is not read a second time, unless `again`.
    """
    checksum = checksum_of(data, encoding)
    if not again and Vocabulary.objects.filter(pk=vocabulary.pk, checksum=checksum).exists():
        return ImportReport()
    return import_scheme(vocabulary, name, read_version(vocabulary, name, data, encoding), checksum)


def preview_skos(vocabulary: Vocabulary, name: str, data: bytes, encoding: str | None = None) -> ImportReport:
    """The report that `import_skos` would give, with nothing stored."""
    scheme = read_version(vocabulary, name, data, encoding)
    return report_of(plan_version(vocabulary, name, scheme), check(scheme))


@seldom_collecting()
def import_scheme(vocabulary: Vocabulary, name: str, scheme: Scheme, checksum: str = "") -> ImportReport:
    warnings = check(scheme)
    with Project.lock():
        if vocabulary.pk:
            vocabulary.refresh_from_db()
        plan = plan_version(vocabulary, name, scheme)
        _describe(vocabulary, scheme)
        vocabulary.file_name, vocabulary.checksum, vocabulary.imported_at = name, checksum, timezone.now()
        vocabulary.save()
        _apply(vocabulary, plan)
    return report_of(plan, warnings)


@seldom_collecting()
def read_version(vocabulary: Vocabulary, name: str, data: bytes, encoding: str | None = None) -> Scheme:
    """A file without full URIs keeps those that it was given before, whatever the namespace is by now."""
    name, data = unpacked(name, data)
    if is_sheet(name, data) and vocabulary.pk and (sheet := read_sheet(name, data, encoding)).exported:
        return as_version(vocabulary, sheet)
    scheme = read_file(name, data, vocabulary.own_namespace(), encoding=encoding)
    stored = Concept.objects.filter(vocabulary=vocabulary.pk or 0, imported=True, key="")
    known = set(stored.exclude(status=Concept.Status.REMOVED).values_list("uri", flat=True))
    if former := _former_namespace(vocabulary, known - scheme.concepts.keys(), is_sheet(name, data)):
        other = read_file(name, data, former, encoding=encoding)
        if len(known & other.concepts.keys()) > len(known & scheme.concepts.keys()):
            return other
    return scheme


def _former_namespace(vocabulary: Vocabulary, uris: set[str], of_sheet: bool) -> str:
    """The namespace in which the portal may have made most of these URIs, if it is not the present one."""
    made = r"(.*)concept/[^/]*" if of_sheet else rf"(.*vocabularies/{re.escape(vocabulary.code)}/).*"
    namespaces = Counter(found[1] for uri in sorted(uris) if (found := re.fullmatch(made, uri)))
    namespaces.pop(vocabulary.own_namespace(), None)
    return max(namespaces, key=namespaces.__getitem__, default="")


def report_of(plan: VersionPlan, warnings: list[str]) -> ImportReport:
    differences = plan.differences()
    added, removed = len(differences["added"]), len(differences["removed"])
    return ImportReport(
        added, len(plan.after) - added - removed, removed, plan.warnings + warnings, differences
    )


def _describe(vocabulary: Vocabulary, scheme: Scheme) -> None:
    """Take the title, description and licence from the file, unless someone has edited them in the portal."""
    declared = {"title": scheme.title, "description": scheme.description, "licence": scheme.licence}
    for name, text in declared.items():
        if getattr(vocabulary, name) in ("", vocabulary.declared.get(name)):
            setattr(vocabulary, name, text)
    vocabulary.declared = declared
    vocabulary.term_prefixes = prefixes_in(scheme.concepts.values())
    vocabulary.scheme = scheme.uri or vocabulary.scheme


def _apply(vocabulary: Vocabulary, plan: VersionPlan) -> None:
    ids = plan.ids | plan.taken
    storage.update(["digest"], ((digest, ids[uri]) for uri, digest in plan.digests.items() if uri in ids))
    if not plan.after:
        return
    holders = hand_over(plan.taken.values(), vocabulary)
    stored = [*plan.before, *plan.taken]
    storage.update(storage.FIELDS, ((*storage.row_of(plan.after[uri]), ids[uri]) for uri in stored))
    storage.delete_derived(ids[uri] for uri in stored)
    bulk.insert(
        Concept,
        ("vocabulary", "uri", "uses", "imported", "digest", *storage.FIELDS),
        (
            (vocabulary.pk, uri, 0, not concept.added_in_portal, plan.digests[uri], *storage.row_of(concept))
            for uri, concept in plan.after.items()
            if uri not in ids
        ),
    )
    ids = dict(vocabulary.concepts.values_list("uri", "id"))
    storage.write_derived(vocabulary, plan.after.values(), ids)
    for holder in holders:
        storage.notify_changed(holder)
    if len(plan.after) > _MOST_NAMED_IN_SIGNAL:
        storage.notify_changed(vocabulary)
    else:
        keys = storage.keys_of([*plan.before.values(), *plan.after.values()])
        storage.notify_changed(vocabulary, [ids[uri] for uri in plan.after], keys)
