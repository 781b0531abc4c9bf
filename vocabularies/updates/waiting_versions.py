"""Staging a new version for an admin to review, and applying or discarding it."""

from dataclasses import asdict
from typing import Any

from django.utils import timezone

from kgportal.errors import ConflictError
from kgportal.models import Project, User
from vocabularies.imports import ImportReport, checksum_of, import_scheme, read_version, report_of
from vocabularies.models import Version, Vocabulary
from vocabularies.skos.checks import check
from vocabularies.skos.data import ConceptData, Scheme
from vocabularies.updates.differences import described, new_labels
from vocabularies.versions import plan_version

_UNDECLARED = dict.fromkeys(("title", "description", "licence"), "")


def stage_file(vocabulary: Vocabulary, name: str, data: bytes, encoding: str | None = None) -> Version | None:
    scheme = read_version(vocabulary, name, data, encoding)
    return stage_scheme(vocabulary, name, scheme, checksum_of(data, encoding))


def stage_scheme(vocabulary: Vocabulary, name: str, scheme: Scheme, checksum: str = "") -> Version | None:
    """Hold a version in place of any that waits. None if it would change nothing."""
    # Outside the lock: if the vocabulary changes meanwhile, its revision has the version compared again.
    vocabulary.refresh_from_db()
    comparison = _compared(vocabulary, name, scheme)
    declared = {part: getattr(scheme, part) for part in _UNDECLARED}
    content = asdict(scheme)
    with Project.lock():
        waiting = Version.objects.waiting().filter(vocabulary=vocabulary)
        if not any(comparison["differences"].values()) and declared == _UNDECLARED | vocabulary.declared:
            # A server may be back at the current version. Drop what waits only if it came from there.
            waiting.filter(name=name).delete()
            return None
        waiting.delete()
        return vocabulary.versions.create(name=name, checksum=checksum, content=content, **comparison)


def import_first(vocabulary: Vocabulary, name: str, scheme: Scheme, checksum: str = "") -> None:
    """A new vocabulary has no differences to wait for. Its report is kept as an applied version."""
    report = import_scheme(vocabulary, name, scheme, checksum)
    vocabulary.versions.create(
        name=name,
        revision=0,
        summary=str(report),
        warnings=report.warnings,
        differences={},
        new_labels={},
        applied_at=timezone.now(),
    )


def waiting_version(vocabulary: Vocabulary) -> Version | None:
    """With its differences from the vocabulary as that is now."""
    version = Version.objects.waiting().filter(vocabulary=vocabulary).first()
    if version and version.revision != vocabulary.revision:
        row = Version.objects.waiting().filter(pk=version.pk)
        row.update(**_compared(vocabulary, version.name, _scheme(version.content)))
        return row.first()
    return version


def apply_version(user: User | None, version: Version, seen: int | None = None) -> ImportReport:
    """`seen` is the revision of the vocabulary that the user saw the version compared with."""
    with Project.lock():
        version = _still_waiting(version)
        vocabulary = version.vocabulary
        if seen is not None and seen != vocabulary.revision:
            raise ConflictError(f"{vocabulary} has changed meanwhile. Look at the differences again.")
        report = import_scheme(vocabulary, version.name, _scheme(version.content), version.checksum)
        version.applied_at, version.applied_by = timezone.now(), user.username if user else ""
        version.content, version.differences, version.new_labels = None, {}, {}
        version.summary, version.warnings = str(report), report.warnings
        version.save()
    return report


def discard_version(version: Version) -> None:
    with Project.lock():
        _still_waiting(version).delete()


def _still_waiting(version: Version) -> Version:
    if fresh := Version.objects.waiting().filter(pk=version.pk).first():
        return fresh
    raise ConflictError("That version was applied, discarded or replaced by a newer one meanwhile.")


def _compared(vocabulary: Vocabulary, name: str, scheme: Scheme) -> dict[str, Any]:
    plan = plan_version(vocabulary, name, scheme)
    report = report_of(plan, check(scheme))
    labels = {uri: concept.label for uri, concept in (plan.before | scheme.concepts).items()}
    return {
        "revision": vocabulary.revision,
        "summary": str(report),
        "warnings": report.warnings,
        "differences": described(plan, labels),
        "new_labels": new_labels(plan),
    }


def _scheme(content: Any) -> Scheme:
    # PostgreSQL does not keep the order of a JSON object's keys.
    concepts = {uri: ConceptData(**each) for uri, each in sorted(content["concepts"].items())}
    return Scheme(**content | {"concepts": concepts})
