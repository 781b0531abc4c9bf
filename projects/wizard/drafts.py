"""A draft's life: opening, revising, resolving clashes with other editors, and saving."""

import json
import re
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from django.db.models import F
from django.utils import timezone

from ingest.definitions.spec import MAPPING_KEYS
from ingest.definitions.storage import definition_in, definition_of, revision_of
from ingest.models import Source
from kgportal.errors import ConflictError
from kgportal.formats.documents import Document, ProblemsError
from kgportal.models import Project, User
from projects.models.drafts import Draft
from projects.sources import edits
from projects.sources.edits import Definition
from projects.wizard import additions
from projects.wizard.names import unused

OUTDATED = "This draft has changed since the page was opened, perhaps in another tab. Reload the page."


def open_for(user: User, source: Source) -> Draft:
    """The user's draft of a source. One that changes nothing starts again from the source as it is now."""
    text = json.dumps(definition_of(source), ensure_ascii=False)
    fresh = {"name": source.name, "text": text, "base": text, "proposed": False}
    draft, _ = Draft.objects.get_or_create(user=user, source=source, defaults=fresh)
    if draft.text == draft.base:
        draft.text = draft.base = text
        draft.landing = draft.profile = None
        store(draft)
    return draft


def name_for(fetch: dict[str, Any]) -> str:
    """What a source with this input might be called."""
    repository = fetch.get("oai_pmh") or {}
    address = urlsplit(fetch.get("url") or repository.get("url") or "")
    uploads = [each["name"] for each in fetch.get("upload", ())]
    path = fetch.get("file") or unquote(address.path)
    if uploads:
        stems = {re.sub(r"\d+", "", name) for name in uploads}  # As of page-1.json and page-2.json.
        path = uploads[0] if len(uploads) == 1 else stems.pop() if len(stems) == 1 else "documents"
    parts = [part for part in PurePosixPath(path).parts if "*" not in part and part != "/"]
    last = "" if repository or not parts else parts[-1].partition(".")[0]
    wanted = repository.get("set") or last or address.hostname or "source"
    name = "-".join(re.findall(r"[^\W_]+", wanted.lower()))[:80].strip("-") or "source"
    return unused(name, Source.objects.values_list("name", flat=True))


def require_revision(draft: Draft, revision: str) -> None:
    if revision != str(draft.revision):
        raise ConflictError(OUTDATED)


def revise(draft: Draft, definition: Definition) -> None:
    """Give the draft another definition, and forget what was found with the old one. Nothing is stored."""
    old = draft.definition
    if old.get("fetch") != definition.get("fetch"):
        draft.landing = None
    if draft.landing is None or old.get("read", {}) != definition.get("read", {}):
        draft.profile = None
    if mapping_in(old) != mapping_in(definition):
        draft.proposed = False
    draft.definition = definition


def store_document(draft: Draft, document: Document) -> None:
    """Store what was typed as YAML. It may be wrong, but must have the shape that the forms rely on."""
    try:
        definition = edits.with_accepted_keys(definition_in(document), draft.definition.get("fetch", {}))
    except ProblemsError as error:
        raise ProblemsError(map(document.located, error.problems)) from None
    revise(draft, definition)
    store(draft)


def store(draft: Draft) -> None:
    if draft.pk is None:
        draft.save()
        return
    names = ("name", "text", "base", "additions", "proposed", "landing", "profile")
    same = Draft.objects.filter(pk=draft.pk, revision=draft.revision)
    values = {name: getattr(draft, name) for name in names}
    if not same.update(revision=F("revision") + 1, updated=timezone.now(), **values):
        raise ConflictError(OUTDATED)
    draft.revision += 1


def mapping_in(definition: Definition) -> Definition:
    return {key: definition[key] for key in MAPPING_KEYS if definition.get(key)}


def clashes(draft: Draft) -> list[str]:
    """The keys that both the draft and someone else have changed, each in their own way."""
    if draft.source is None:
        return []
    base, theirs = json.loads(draft.base), definition_of(draft.source)
    mine, others = _changes(base, draft.definition), _changes(base, theirs)
    return [key for key in mine if key in others and mine[key] != others[key]]


def overrule(draft: Draft, revision: str) -> None:
    """Let the draft win its clashes, provided that the source is still at the `revision` shown."""
    assert draft.source is not None
    if revision != revision_of(draft.source):
        raise ConflictError(f"Someone changed {draft.source} again. Look at the new differences first.")
    theirs = definition_of(draft.source)
    merged = theirs | _changes(json.loads(draft.base), draft.definition)
    revise(draft, {key: value for key, value in merged.items() if value is not None})
    draft.base = json.dumps(theirs, ensure_ascii=False)
    store(draft)


def save(user: User, draft: Draft) -> Source:
    """Add what the mapping needs to the schema, and save the source: both or neither."""
    with Project.lock():
        if not Draft.objects.filter(pk=draft.pk, revision=draft.revision).exists():
            raise ConflictError(OUTDATED)
        definition = definition_in(Document(draft.definition))
        additions.add(user, additions.pending(draft))
        if draft.source is None:
            source = edits.create(user, draft.name, definition, checked=True)
        else:
            draft.source = edits.current(draft.source)
            if clashes(draft):
                raise ConflictError(f"Someone else has changed {draft.source} since you began to edit it.")
            changes = _changes(json.loads(draft.base), definition)
            source = edits.change(user, draft.source, changes, checked=True)
        draft.delete()
        return source


def _changes(old: Definition, new: Definition) -> dict[str, Any]:
    """None stands for a key that has gone. The parts of a mapping depend on each other, so change as one."""
    keys = [key for key in old | new if old.get(key) != new.get(key)]
    if set(keys) & set(MAPPING_KEYS):
        keys += MAPPING_KEYS
    return {key: new.get(key) for key in keys}
