"""Portals of 0.1.0 stored an unlabelled concept's code undecoded. This brings them up to date."""

from dataclasses import replace

from django.db.models import Q

from kgportal.db.bulk import batched
from mappings.models import Change
from vocabularies import storage
from vocabularies.models import Concept, MatchKey, Vocabulary
from vocabularies.skos.codes import stand_in_label
from vocabularies.skos.data import ConceptData
from vocabularies.skos.tiers import DECODED, entries_of


def decode_stored_codes() -> None:
    """Changes nothing the second time. Call it under `Project.lock()`."""
    encoded = Q(uri__contains="%") | Q(uri__contains="+") | ~Q(details__has_key="prefLabel")
    done = MatchKey.objects.filter(kind=DECODED).values("concept")
    concepts = Concept.objects.filter(encoded, key="").exclude(pk__in=done)
    for vocabulary in Vocabulary.objects.filter(pk__in=concepts.values("vocabulary")):
        due = [
            new
            for old in storage.load(concepts.filter(vocabulary=vocabulary)).values()
            if (new := _decoded(old)) != old or any(entry.kind == DECODED for entry in entries_of(new))
        ]
        if due:
            ids = dict(vocabulary.concepts.values_list("uri", "id"))
            storage.update(["label"], [(each.label, ids[each.uri]) for each in due])
            storage.delete_derived(ids[each.uri] for each in due)
            storage.write_derived(vocabulary, due, ids)
            _decode_history([each.uri for each in due])
            storage.notify_changed(vocabulary, [ids[each.uri] for each in due], storage.keys_of(due))


def _decoded(concept: ConceptData) -> ConceptData:
    label = stand_in_label(concept.uri, concept.details.get("notation", ()))
    return replace(concept, label=label) if concept.unlabelled else concept


def _decode_history(uris: list[str]) -> None:
    """An undo compares these states with the concept as it is, and restores them."""
    for some in batched(uris):
        for change in Change.objects.filter(kind="concept", subject__in=some):
            for state in filter(None, (change.before, change.after)):
                concept = ConceptData(
                    change.subject, state["label"], key=state["key"], details=state["details"]
                )
                state["label"] = _decoded(concept).label
            change.save(update_fields=["before", "after"])
