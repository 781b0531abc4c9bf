"""Walking the hierarchy, in which a concept may have several parents and may lie on a cycle."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Lower

from kgportal.db.bulk import each_of
from vocabularies.models import Concept, Vocabulary
from vocabularies.storage import Parent

_MOST_PATHS = 8
_MOST_LEVELS = 50


def _active(path: str = "") -> Q:
    # With `status = 'active'`, SQLite would scan the index on status once for each row.
    return ~Q(
        **{f"{path}status__in": [Concept.Status.CANDIDATE, Concept.Status.REMOVED, Concept.Status.OFFERED]}
    )


def branches(concepts: QuerySet[Concept]) -> QuerySet[Concept]:
    """The active ones by label, each with `has_narrower`."""
    below = Parent.objects.filter(_active("from_concept__"), to_concept=OuterRef("pk"))
    active = concepts.filter(_active())
    return active.annotate(has_narrower=Exists(below)).order_by(Lower("label"), "uri")


def top_concepts(vocabulary: Vocabulary) -> QuerySet[Concept]:
    """Every active concept is one of these, or lies below one."""
    above = Parent.objects.filter(_active("to_concept__"), from_concept=OuterRef("pk"))
    return branches(vocabulary.concepts.filter(~Exists(above) | Q(pk__in=_cycle_entries(vocabulary))))


def _cycle_entries(vocabulary: Vocabulary) -> list[int]:
    """One concept from each cycle that has no top concept above it."""
    links = Parent.objects.filter(
        _active("from_concept__"),
        _active("to_concept__"),
        # Only a parent can lie on a cycle, and most concepts are leaves.
        from_concept__in=Parent.objects.values("to_concept"),
        from_concept__vocabulary=vocabulary,
    )
    parent_of, children = {}, defaultdict(list)
    for child, parent in sorted(links.values_list("from_concept", "to_concept")):
        parent_of[child] = parent
        children[parent].append(child)
    reached: set[int] = set()

    def reach(level: set[int]) -> None:
        while level:
            reached.update(level)
            level = {child for pk in level for child in children.get(pk, ())} - reached

    reach(children.keys() - parent_of.keys())
    entries = []
    for pk in parent_of:
        if pk not in reached:
            climbed = set()
            while pk not in climbed:
                climbed.add(pk)
                pk = parent_of[pk]
            entries.append(pk)
            reach({pk})
    return entries


def uris_below(concept: Concept) -> set[str]:
    """Of all the concepts below one. It takes one query for each level."""
    found: dict[int, str] = {}
    level = {concept.pk}
    while level:
        links = Parent.objects.filter(to_concept__in=each_of(level))
        children = dict(links.values_list("from_concept", "from_concept__uri"))
        level = children.keys() - found.keys()
        found |= children
    return set(found.values())


def paths_to(concepts: Iterable[Concept]) -> dict[int, list[list[Concept]]]:
    """By id, the first few ways down to each concept's parents. It takes one query for each level."""
    ids = [concept.pk for concept in concepts]
    parents: dict[int, list[Concept]] = {}
    level = set(ids)
    for _ in range(_MOST_LEVELS):
        if not level:
            break
        parents |= {pk: [] for pk in level}
        links = Parent.objects.filter(_active("to_concept__"), from_concept__in=level)
        for link in links.select_related("to_concept").order_by("to_concept__label", "to_concept__uri"):
            parents[link.from_concept_id].append(link.to_concept)
        level = {parent.pk for pk in level for parent in parents[pk]} - parents.keys()
    return {pk: _paths(pk, parents) for pk in ids}


def _paths(start: int, parents: dict[int, list[Concept]]) -> list[list[Concept]]:
    paths: list[list[Concept]] = []
    unfinished = [[parent] for parent in reversed(parents[start]) if parent.pk != start]
    while unfinished and len(paths) < _MOST_PATHS:
        path = unfinished.pop()
        above = [each for each in parents.get(path[0].pk, ()) if each.pk != start and each not in path]
        unfinished += [[each, *path] for each in reversed(above)]
        if not above:
            paths.append(path)
    return paths
