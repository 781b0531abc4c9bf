"""The sheet of successors: a row for each dropped id whose decisions were left behind."""

from collections.abc import Iterable, Mapping, Sequence

from django.template.loader import render_to_string

from curation.cleaning.sheets import MOST_ROWS, past_the_limit
from curation.records import identity, override_changes
from curation.sheet.kinds import Action, Answer, Detail, Plan, Row, Sheet
from ingest.graph.distinctions import Clusters, told_apart
from ingest.graph.overrides import Aspect
from ingest.graph.part import Part
from ingest.models import EdgeOverride, EndOverride, NodeOverride
from kgportal.db.bulk import each_of
from kgportal.errors import PortalError
from linkage.differences import Column, Columns, side_by_side
from linkage.models import Comparison, Succession
from linkage.models.comparisons import LIKELY
from linkage.successors import changes, hiding
from linkage.successors.search import Successors, undecided
from mappings.decisions.wording import listing
from mappings.history.kinds import State, subject_of

CARRY, NONE = "carry", "none"
_LEFT_BEHIND: dict[str, str] = {
    Aspect.VALUE: "the correction of {}",
    Aspect.TYPE: "its picked type",
    Aspect.HIDDEN: "that it is hidden",
    Aspect.APART: "that it is kept apart",
    Aspect.DISTINCT: "that it is kept apart",
}


class SuccessorSheet(Sheet):
    name = "successors"
    title = "Successors"
    intro = "Records whose id has changed, so that your decisions on them were left behind."
    subject = "Dropped id"
    empty = "No decision has been left behind by a changed id."
    wide = True
    actions = (Action(CARRY, "Carry over to", "m", needs="record"), Action(NONE, "No successor", "d"))

    def pending(self) -> str:
        return Successors().pending()

    def version(self) -> object:
        return list(Comparison.objects.filter(topic=self.name).values_list("basis", "finished"))

    def omitted(self) -> str:
        return past_the_limit(undecided().count(), "the last by id")

    def rows(self) -> Iterable[Row]:
        for each in undecided().order_by("node").values_list(named=True)[:MOST_ROWS]:
            id, probability, reasons = each.candidates[0]
            if probability >= LIKELY:
                answer, confidence, reason = Answer(CARRY, record=id), probability, ". ".join(reasons)
            else:
                confidence = max(1 - sum(candidate[1] for candidate in each.candidates), 0)
                answer, reason = Answer(NONE), f"No new record of {each.source} is much like it"
            yield Row(each.node, each.name, answer, confidence, reason, about=each)

    def details(self, rows: Sequence[Row]) -> Mapping[str, Detail]:
        columns = Columns(candidate[0] for row in rows for candidate in row.about.candidates)
        left, details = _left_behind([row.key for row in rows], columns.part), {}
        for row in rows:
            found = (columns.of(candidate[0], neighbours=False) for candidate in row.about.candidates)
            shown = list(filter(None, found))
            context = side_by_side([Column(row.key, f"was in {row.about.source}", row.about.last), *shown])
            context["remark"] = f"Left behind: {', '.join(left[row.key])}."
            answers = [Answer(CARRY, record=each.id) for each in shown]
            evidence = render_to_string("linkage/differences.html", context)
            details[row.key] = Detail(evidence=evidence, alternatives=answers)
        return details

    def plan(self, rows: Sequence[Row]) -> Plan:
        """A dropped id is merged into its successor. It never leads, and all that stands on it applies."""
        ids = [row.key for row in rows]
        part = Part([*ids, *filter(None, (row.answer.record for row in rows))])
        settled = {*part.fusion.store.node_ids(ids)}
        settled.update(Succession.objects.filter(node__in=each_of(ids)).values_list("node", flat=True))
        clusters, overrides, refused = identity.clusters_of(part), part.fusion.overrides, {}
        successions: dict[str, State] = {}
        on_records: dict[str, State] = {}
        for row in rows:
            try:
                if row.key in settled:
                    raise PortalError("It was decided meanwhile, or a source states it again.")
                if row.answer.action == CARRY:
                    _join(part, clusters, row)
                    on_records |= identity.merging(part.fusion, row.answer.record, [row.key])
                    # These two hold for an id, not for its record.
                    for aspect, flagged in (
                        (Aspect.APART, overrides.apart),
                        (Aspect.DISTINCT, overrides.distinct),
                    ):
                        if row.key in flagged:
                            on_records[override_changes.subject_of(row.answer.record, aspect)] = True
                successions[subject_of(row.key)] = row.answer.record
            except PortalError as error:
                refused[row.key] = str(error)
        likeliest = {row.about.candidates[0][0] for row in rows if row.key not in refused}
        on_records |= hiding.showing_again(likeliest - {row.answer.record for row in rows})
        return Plan({override_changes.KIND: on_records, changes.KIND: successions}, refused)


def _join(part: Part, clusters: Clusters, row: Row) -> None:
    if not (node := part.node(row.answer.record)) or row.answer.record == row.key:
        raise PortalError(f"No other record has the id {listing([row.answer.record])}.")
    if pair := clusters.obstacle(row.key, node.id):
        raise PortalError(f"It was decided that {identity.not_the_same(pair)}.")
    clusters.join(row.key, node.id)


def _left_behind(ids: list[str], part: Part) -> dict[str, list[str]]:
    """For each id, what stands on it, in words."""
    found: dict[str, dict[str, None]] = {id: {} for id in ids}
    overrides = NodeOverride.objects.filter(node__in=each_of(ids), aspect__in=_LEFT_BEHIND)
    for id, aspect, property in overrides.order_by("aspect", "property").values_list(
        "node", "aspect", "property"
    ):
        found[id][_LEFT_BEHIND[aspect].format(property)] = None
    for id in found.keys() & part.fusion.overrides.same.keys():
        found[id][f"its merge with {listing(sorted(part.fusion.overrides.same[id]))}"] = None
    for pair in told_apart(ids):
        for id, other in (pair, pair[::-1]):
            if id in found:
                found[id][f"that it is not {listing([other])}"] = None
    for side in ("start", "end"):
        edges = EdgeOverride.objects.filter(**{f"{side}__in": each_of(ids)}).order_by("relation")
        for id, relation in edges.values_list(side, "relation"):
            found[id][f"the edit of an edge {relation}"] = None
    for id in EndOverride.objects.filter(node__in=each_of(ids)).values_list("node", flat=True):
        found[id]["the edges that were pointed at it"] = None
    return {id: list(phrases) for id, phrases in found.items()}
