"""Saving a mapping: a new version, and the fields that it implies."""

import json

from kgportal.formats.documents import Document, ProblemsError
from kgportal.models import Project, User
from mappings.definitions.checks import check_mapping
from mappings.definitions.field_renames import follow_fields
from mappings.language.spec import FieldSpec, MappingSpec
from mappings.models import Field, Mapping, MappingVersion, Property, Table, Term
from mappings.resolution.refresh import deferred_resolution, refresh
from vocabularies.models import Vocabulary


def save_mapping(user: User | None, mapping: Mapping, document: Document) -> MappingVersion:
    """Check a document of `nodes` and `edges`, and make it the mapping's current version.

    How values resolve (`table`, `unmatched`, `language`) changes at once; the rest, with the next run.
    """
    spec = document.read_as(MappingSpec)
    text = json.dumps(document.data, ensure_ascii=False)
    with Project.lock(), deferred_resolution():
        document.refuse(check_mapping(spec))
        version = mapping.versions.order_by("-number").first()
        if version is None or version.text != text:
            follow_fields(mapping, _readable_spec(version), spec)
            version = mapping.versions.create(
                number=version.number + 1 if version else 1, text=text, user=user
            )
        kept = [_save_field(mapping, field).pk for field in spec.field_specs()]
        mapping.fields.exclude(pk__in=kept).update(active=False)
        return version


def spec_of(version: MappingVersion) -> MappingSpec:
    return Document(version.definition).read_as(MappingSpec)


def _readable_spec(version: MappingVersion | None) -> MappingSpec:
    """A version that today's checks refuse must not stand in the way of the one that mends it."""
    try:
        return spec_of(version) if version else MappingSpec()
    except ProblemsError:
        return MappingSpec()


def unsaved_field(spec: FieldSpec) -> Field:
    """The field that a checked spec describes, which is enough to resolve values."""
    value = spec.value
    code = value.unmatched.vocabulary if value.unmatched else None
    return Field(
        name=spec.name,
        property=Property.objects.get(name=spec.property),
        origin=value.in_words(),
        table=Table.objects.get(name=value.table) if value.table else None,
        unmatched=value.unmatched.policy if value.unmatched else Field.Unmatched.KEYWORD,
        vocabulary=Vocabulary.objects.get(code=code) if code else None,
        language=value.language or "en",
    )


def _save_field(mapping: Mapping, spec: FieldSpec) -> Field:
    field = unsaved_field(spec)
    old = mapping.fields.filter(name=field.name, property=field.property).first()
    field.mapping, field.pk = mapping, old.pk if old else None
    field.save()
    settings = ("table_id", "unmatched", "vocabulary_id", "language")
    if old and any(getattr(old, name) != getattr(field, name) for name in settings):
        refresh(Term.objects.filter(field=field))
    return field
