"""The sheet of corrections whose source has changed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from django.db.models import Count, Max

from curation.cleaning.sheets import MOST_ROWS, past_the_limit
from curation.edits.source_changes import outdated
from curation.records.baselines import with_baseline
from curation.records.override_changes import KIND, subject_of
from curation.sheet.answers import digest
from curation.sheet.kinds import Action, Answer, Detail, Plan, Row, Sheet
from ingest.graph.links import record_url
from ingest.graph.overrides import Aspect, Correction
from ingest.graph.part import Part
from ingest.models import NodeOverride
from kgportal.db.bulk import each_of
from kgportal.wording import from_difference
from mappings.decisions.wording import LONGEST, listing
from mappings.history.kinds import State
from mappings.models import Link
from vocabularies.models import Concept

KEEP, TAKE = "keep", "take"


class ChangedSourceSheet(Sheet):
    name = "corrections"
    title = "Corrections"
    intro = "Corrected values that their source has changed since. Until you decide, the correction shows."
    subject = "Record"
    empty = "No source has changed a corrected value."
    actions = (Action(KEEP, "Keep the correction", "c"), Action(TAKE, "Take the source's", "s"))

    def version(self) -> object:
        return outdated().aggregate(Count("pk"), Max("pk"), Max("checked"))

    def omitted(self) -> str:
        return past_the_limit(outdated().count(), "the latest corrections")

    def rows(self) -> Iterable[Row]:
        overrides = list(outdated().order_by("pk")[:MOST_ROWS])
        part = Part(each.node for each in overrides)
        named = {text for each in overrides for key in ("add", "remove") for text in each.state.get(key, ())}
        labels = dict(Concept.objects.filter(uri__in=each_of(named)).values_list("uri", "label"))
        meant = _concepts_of({text for each in overrides for text in each.source_change["now"]})
        for each in overrides:
            if not (node := part.node(each.node)):
                continue
            was, now = each.source_change["was"], each.source_change["now"]
            stated = {value for text in now for value in meant.get((each.property, text), [text])}
            agrees = not node.merged and _agrees(each.state, stated)
            yield Row(
                digest(each.node, each.property, now, size=16),
                node.name,
                Answer(TAKE if agrees else KEEP),
                # Where they differ, nothing tells which of the two is right.
                1 if agrees else 0.5,
                f"The source {_change(was, now)}. The correction {_in_words(each.state, labels)}.",
                f"{each.property}: the source {'agrees now' if agrees else 'differs from the correction'}",
                about=each,
                property=each.property,
            )

    def details(self, rows: Sequence[Row]) -> Mapping[str, Detail]:
        return {row.key: Detail(record_url(row.about.node)) for row in rows}

    def plan(self, rows: Sequence[Row]) -> Plan:
        merges = Part(row.about.node for row in rows).merges
        kept: dict[str, State] = {}
        dropped: dict[str, State] = {}
        for row in rows:
            override: NodeOverride = row.about
            ids = merges.group(override.node)
            if row.answer.action == TAKE:
                dropped |= dict.fromkeys(subject_of(id, Aspect.VALUE, override.property) for id in ids)
            else:
                state = with_baseline(override.state, ids, override.source_change["now"])
                kept[subject_of(override.node, Aspect.VALUE, override.property)] = state
        return Plan({KIND: kept | dropped})


def _concepts_of(texts: set[str]) -> dict[tuple[str, str], list[str]]:
    """By a field's property and a value, the URIs that it resolves to."""
    links, found = Link.objects.filter(term__text__in=each_of(texts), term__uses__gt=0), defaultdict(list)
    for property, text, uri in links.values_list("term__field__property__name", "term__text", "concept__uri"):
        found[property, text].append(uri)
    return found


def _agrees(correction: Correction, stated: set[str]) -> bool:
    """Whether the record would show the same without the correction."""
    if "value" in correction:
        return stated == {correction["value"]} - {None}
    return stated.issuperset(correction["add"]) and stated.isdisjoint(correction["remove"])


def _change(was: list[str] | None, now: list[str]) -> str:
    """What differs comes first, since long lists and texts are cut."""
    if was is None:
        return f"may have changed, and has {_texts(now)}"
    kept = set(was) & set(now)
    was, now = (sorted(texts, key=kept.__contains__) for texts in (was, now))
    if was and now and kept.isdisjoint(firsts := (was[0], now[0])):
        was[0], now[0] = from_difference(firsts, LONGEST)
    return f"had {_texts(was)}, and now has {_texts(now)}"


def _texts(texts: Sequence[str]) -> str:
    return listing(texts) if texts else "no value"


def _in_words(correction: Correction, labels: Mapping[str, str]) -> str:
    if "value" in correction:
        return f"gives {_texts([] if correction['value'] is None else [correction['value']])}"
    parts = (("adds", correction["add"]), ("removes", correction["remove"]))
    return " and ".join(
        f"{verb} {listing([labels.get(each, each) for each in some])}" for verb, some in parts if some
    )
