"""Finding the decided ids that sources have dropped, and the records that they may have become."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from django.db.models import QuerySet

from ingest.graph.former_ids import followed
from ingest.graph.fusion import Fusion
from ingest.models import Dataset, Distinction, EdgeOverride, EndOverride, NodeOverride, Run, Source
from ingest.store.reading import Store
from kgportal.db.bulk import each_of
from kgportal.jobs.claims import Claim
from kgportal.snapshots import snapshot
from linkage import profiles
from linkage.comparing import Topic
from linkage.models import Comparison, Departure, Succession
from mappings.models import NAME
from mappings.models.schema import Schema

CANDIDATES = 3
BACKGROUND = 2000
"""So many unchanged records of the source take part, to show which values are common."""


class Successors(Topic):
    name = "successors"

    def size(self) -> int:
        decided = (NodeOverride, Distinction, EdgeOverride, EndOverride)
        return super().size() if any(model.objects.exists() for model in decided) else 0

    def find(self, claim: Claim[Comparison]) -> None:
        with snapshot():
            fusion = Fusion()
            decided = _decided(fusion.schema)
            dropped = decided.difference(fusion.store.node_ids(decided) if decided else ())
            known = {
                node: (source, run)
                for node, source, run in Departure.objects.values_list("node", "source", "run")
            }
            answered = set(Succession.objects.values_list("node", flat=True))
            sources = list(
                Source.objects.exclude(published=None).select_related("published").order_by("name")
            )
        current = {(source.name, source.published_id) for source in sources}
        # One whose last run is no longer kept stays as it was found.
        due = {id for id in dropped - answered if known.get(id) not in current}
        found: list[Departure] = []
        for source in sources:
            for before, ids in _last_stated(source, due):
                self.pause(claim, f"The ids that {source} has dropped are being compared")
                found += departures(fusion, source, before, ids)
        with claim.writing():
            outdated = (known.keys() - dropped) | {each.node for each in found}
            Departure.objects.filter(node__in=each_of(outdated)).delete()
            Departure.objects.bulk_create(found, batch_size=500)


def undecided() -> QuerySet[Departure]:
    """Those that have a likely successor, and on which no curator has answered."""
    return Departure.objects.exclude(candidates=[]).exclude(node__in=Succession.objects.values("node"))


def waiting() -> int:
    Successors().pending(needed=False)
    return undecided().count()


def _decided(schema: Schema) -> set[str]:
    overrides = NodeOverride.objects.values_list("node", flat=True)
    partners = NodeOverride.objects.filter(aspect=NodeOverride.Aspect.SAME).values_list("state", flat=True)
    to_concepts = [name for name, each in schema.relations.items() if each.to_concept]
    return {
        *overrides.distinct(),
        *chain(*partners),
        *chain(*Distinction.objects.values_list("first", "second")),
        *EdgeOverride.objects.values_list("start", flat=True),
        *EdgeOverride.objects.exclude(relation__in=to_concepts).values_list("end", flat=True),
        *EndOverride.objects.exclude(node="").values_list("node", flat=True),
    }


def _last_stated(source: Source, due: set[str]) -> Iterator[tuple[Store, list[str]]]:
    """Each earlier state of a source that was the last to have some of the ids, which it takes from `due`."""
    # Also one that was rolled back, whose ids curators may have decided on meanwhile.
    runs = Run.objects.filter(dataset=source.pk, status=Run.Status.SUCCEEDED, parts__isnull=False)
    for run in runs.exclude(pk=source.published_id or 0).order_by("-pk") if due else ():
        if due and (store := Store.kept(run)) and (ids := store.node_ids(due)):
            due.difference_update(ids)
            yield store, ids


def departures(fusion: Fusion, source: Dataset, before: Store, ids: list[str]) -> Iterator[Departure]:
    """Compare the ids that a source has lost since some state with those that it has gained, type by type.

    An id that it had all along is no successor: that would turn every deleted duplicate into a proposal.
    """
    from linkage.matching import best_matches

    db, schema, now = before.db, fusion.schema, Store.after(source.published).statements
    entries = defaultdict(set)
    for entry, (type, _) in fusion.entries.items():
        entries[schema.lineage[type][-1]].add(entry)
    left = set(ids)
    for top, own in sorted(entries.items()):
        old, new = (f"(FROM {each} WHERE {db.among('entry', own)})" for each in (before.statements, now))
        if not (
            asked := db.column(f"SELECT DISTINCT node FROM {old} WHERE {db.among('node', left)} ORDER BY 1")
        ):
            continue
        left.difference_update(asked)
        lost = db.keep(f"FROM {old} ANTI JOIN {now} USING (node)")
        gained = db.keep(f"FROM {new} ANTI JOIN {before.statements} USING (node)")
        sample = f"""SELECT DISTINCT node FROM {new} ANTI JOIN {gained} USING (node)
            ORDER BY hash(node) LIMIT {BACKGROUND}"""
        statements = db.keep(
            f"FROM {lost} UNION ALL FROM {gained} UNION ALL FROM {new} SEMI JOIN ({sample}) USING (node)"
        )
        values = profiles.stated(fusion, db, statements)
        candidates = defaultdict(list)
        if arrivals := set(db.column(f"SELECT node FROM {gained}")):
            types = [name for name, line in schema.lineage.items() if line[-1] == top]
            everyone = f"(SELECT DISTINCT node AS id, '' AS source FROM {statements})"
            records = profiles.for_matching(db, schema, everyone, values, types)
            for each in best_matches(
                records, set(db.column(f"SELECT node FROM {lost}")), 2 * CANDIDATES
            ).to_pylist():
                if each["match"] in arrivals:
                    candidates[each["id"]].append(
                        (each["match"], round(each["probability"], 4), each["reasons"])
                    )
        last: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for id, property, texts in db.all(
            f"""SELECT id, property, list(value ORDER BY value) FROM {values}
            WHERE {db.among("id", asked)} GROUP BY ALL"""
        ):
            last[id][property] = texts
        for id in asked:
            if (kept_by := followed(id)) != id:
                candidates[id] = [(kept_by, 1.0, ["They were one record until the source dropped this id"])]
            best = sorted(candidates[id], key=lambda each: (-each[1], each[0]))[:CANDIDATES]
            name = last[id].get(NAME, [id])[0]
            yield Departure(id, name, source.name, source.published_id or 0, last[id], best)
