"""Creating, changing and deleting a vocabulary as a whole."""

import re
from typing import Any

from django.db.models import PROTECT, ForeignObjectRel, Model, QuerySet

from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project, User
from kgportal.text import clean
from vocabularies import storage
from vocabularies.imports import ImportReport, import_skos
from vocabularies.models import KEYWORD_VOCABULARY, Concept, Vocabulary
from vocabularies.signals import vocabulary_deleting
from vocabularies.skos.data import is_uri

_CODE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
_MOST_NAMED = 3


def save_vocabulary(
    code: str,
    *,
    closed: bool | None = None,
    namespace: str | None = None,
    title: str | None = None,
    description: str | None = None,
) -> Vocabulary:
    """Create the vocabulary with this code, or change it. A setting that is None stays as it is."""
    with Project.lock():
        vocabulary = Vocabulary.objects.filter(code=code).first() or Vocabulary(code=code)
        toggled = vocabulary.pk and closed is not None and closed != vocabulary.closed
        _configure(vocabulary, closed=closed, namespace=namespace, title=title, description=description)
        if toggled:
            # The same file now gives another result, if it holds candidates.
            vocabulary.checksum = ""
        vocabulary.save()
        if toggled:
            storage.notify_changed(vocabulary)
    return vocabulary


def create_vocabulary(
    code: str, file: tuple[str, bytes] | None = None, *, encoding: str | None = None, **settings: Any
) -> tuple[Vocabulary, ImportReport]:
    """A new vocabulary, empty or from a file's name and content, with the settings of `save_vocabulary`."""
    if file is None:
        _require_free(code)
        return save_vocabulary(code, **settings), ImportReport()
    vocabulary = unsaved_vocabulary(code, **settings)
    return vocabulary, import_skos(vocabulary, *file, encoding)


def unsaved_vocabulary(code: str, **settings: Any) -> Vocabulary:
    """One that its first import will save. It is closed by default."""
    _require_free(code)
    vocabulary = Vocabulary(code=code, closed=code != KEYWORD_VOCABULARY)
    _configure(vocabulary, **settings)
    return vocabulary


def _require_free(code: str) -> None:
    if Vocabulary.objects.filter(code__iexact=code).exists():
        raise ConflictError(f"A vocabulary with the code '{code}' exists already.")


def delete_vocabulary(vocabulary: Vocabulary, user: User | None = None) -> None:
    if vocabulary.code == KEYWORD_VOCABULARY:
        raise PortalError(f"'{KEYWORD_VOCABULARY}' cannot be deleted: unmatched values go there.")
    with Project.lock():
        vocabulary_deleting.send(Vocabulary, vocabulary=vocabulary, user=user)
        if users := " and ".join(sorted(_users_of(vocabulary))):
            raise ConflictError(
                f"'{vocabulary.code}' cannot be deleted while {users} use it. Change those first."
            )
        vocabulary.concepts.all().delete()
        vocabulary.delete()


def _users_of(vocabulary: Vocabulary) -> set[str]:
    """The data in other apps that refers to it or its concepts, and that a deletion might cascade to."""
    users = {"records"} if vocabulary.concepts.filter(uses__gt=0).exists() else set()
    for target, path in ((Vocabulary, ""), (Concept, "__vocabulary")):
        for relation in _relations_to(target):
            model: Any = relation.related_model
            rows = model._default_manager.filter(**{relation.field.name + path: vocabulary})
            if model._meta.app_label != Vocabulary._meta.app_label and rows.exists():
                users.add(f"{model._meta.verbose_name_plural} ({_examples(rows)})")
    return users


def _relations_to(target: type[Model]) -> list[ForeignObjectRel]:
    """`related_objects` leaves out those without a reverse name, which may still protect their target."""
    every = target._meta.get_fields(include_hidden=True)
    protecting = [each for each in every if isinstance(each, ForeignObjectRel) and each.on_delete is PROTECT]
    return list({*target._meta.related_objects, *protecting})


def _examples(rows: QuerySet) -> str:
    names = [str(row) for row in rows.order_by("pk")[: _MOST_NAMED + 1]]
    return ", ".join(names[:_MOST_NAMED] + ["…"] * (len(names) > _MOST_NAMED))


def _configure(vocabulary: Vocabulary, **settings: Any) -> None:
    for name, value in settings.items():
        if value is not None:
            setattr(vocabulary, name, clean(value) if isinstance(value, str) else value)
    check_settings(vocabulary)


def check_settings(vocabulary: Vocabulary) -> None:
    code, namespace = vocabulary.code, vocabulary.namespace
    if not _CODE.fullmatch(code):
        raise PortalError(
            f"'{code}' cannot be a vocabulary's code. Use up to 100 letters, digits, hyphens, "
            "underscores and dots, starting with a letter or digit."
        )
    if vocabulary.closed and code == KEYWORD_VOCABULARY:
        raise PortalError(f"'{KEYWORD_VOCABULARY}' cannot be closed: unmatched values go there.")
    if not namespace:
        return
    if not is_uri(namespace):
        raise PortalError(f"The namespace '{namespace}' is not a URI, such as https://example.org/{code}/.")
    # Two open vocabularies would give their candidates the same URIs.
    rivals = Vocabulary.objects.filter(namespace=namespace, closed=False).exclude(code=code)
    if not vocabulary.closed and (other := rivals.first()):
        raise PortalError(f"The namespace {namespace} belongs to the vocabulary '{other.code}'.")
