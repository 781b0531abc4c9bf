"""The shapes of records in the API."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, IntegerField, ListField, Serializer

from curation.records import merges
from curation.records.conflicts import ConflictDetail
from curation.records.decisions import ACTIONS
from curation.records.neighbours import Neighbour
from ingest.models import SharedValue


def _texts(**options: Any) -> ListField:
    return ListField(child=CharField(), **options)


class RecordRequestSerializer(Serializer):
    id = CharField()
    edges = IntegerField(
        default=1000, min_value=1, max_value=100_000, help_text="Rows to read in each direction."
    )


class PlaceSerializer(Serializer):
    source = CharField()  # type: ignore[assignment]
    run = IntegerField()
    file = CharField()
    row = IntegerField()


class ValueOriginSerializer(Serializer):
    place = PlaceSerializer(help_text="A row that states it, in the files that the source shows.")
    rows = IntegerField()
    field = CharField(source="field.name")
    raw = CharField()
    rule = CharField(help_text="Why it resolves as it does, if the property takes concepts.")
    decision = IntegerField(allow_null=True, help_text="The decision that made the rule.")


class RecordValueSerializer(Serializer):
    value = CharField(source="text", help_text="Canonical text, or a concept's URI.")
    concept = CharField(allow_null=True, help_text="The concept's label.")
    status = CharField(help_text="`shown` and `corrected` are in the graph; any other says why it is not.")
    origins = ValueOriginSerializer(many=True)
    decision = IntegerField(
        source="decision.pk", allow_null=True, help_text="The one that set or removed it."
    )


class RecordPropertySerializer(Serializer):
    name = CharField(source="property.name")
    values = RecordValueSerializer(many=True)
    conflict = BooleanField()
    decision = IntegerField(source="decision.pk", allow_null=True, help_text="The one that corrected it.")
    version = CharField(help_text="To give as `seen` when correcting it.")


class RecordEdgeSerializer(Serializer):
    relation = CharField()
    outgoing = BooleanField()
    id = CharField(source="other.id")
    name = CharField(source="other.name")
    type = CharField(source="other.type", help_text="`Concept` for a concept, whose `id` is its URI.")
    key = CharField()
    properties = serializers.SerializerMethodField()
    places = PlaceSerializer(many=True)
    decision = IntegerField(
        source="decision.pk", allow_null=True, help_text="The one that added or removed it."
    )
    values = _texts(source="terms", help_text="If it ends at a concept: the values that resolve to that.")

    def get_properties(self, edge: Neighbour) -> dict[str, list[str]]:
        return dict(edge.shown)


class WaitingRecordEdgeSerializer(Serializer):
    relation = CharField()
    outgoing = BooleanField()
    end = CharField()
    reason = CharField()
    place = PlaceSerializer(allow_null=True, help_text="Null if a curator added the edge.")


class RecordSerializer(Serializer):
    id = CharField(source="node.id")
    name = CharField(source="node.name")
    type = CharField(source="node.type")
    rival_types = _texts(source="node.rival_types")
    merged = _texts(source="node.merged", help_text="Its other ids.")
    hidden = BooleanField(source="node.hidden")
    created_by = IntegerField(
        source="creation.pk", allow_null=True, help_text="The decision, if one made it."
    )
    properties = RecordPropertySerializer(source="traced", many=True)
    edges = RecordEdgeSerializer(source="around.edges", many=True)
    removed_edges = RecordEdgeSerializer(source="around.removed", many=True)
    waiting_edges = WaitingRecordEdgeSerializer(source="around.waiting", many=True)
    all_edges = BooleanField(source="around.complete")


class RecordDecisionSerializer(Serializer):
    action = CharField(help_text=f"One of: {', '.join(ACTIONS)}.")
    ids = _texts(max_length=1000, help_text="One record, or several to merge or distinguish.")
    property = CharField(default="", help_text="To correct or restore.")
    values = _texts(default=list, help_text="All that the property is to show; or, to retype, the type.")
    note = CharField(default="", allow_blank=True, help_text="Why.")
    seen = CharField(default="", help_text="The property's `version`: 409 if another curator was quicker.")


class DisputedEdgeSerializer(Serializer):
    start = CharField(source="start.id")
    relation = CharField()
    end = CharField(source="end.id")
    key = CharField()


class EdgeDecisionSerializer(Serializer):
    start = CharField()
    relation = CharField()
    end = CharField()
    key = CharField(default="", allow_blank=True)
    property = CharField()
    value = CharField(help_text="One of those that the edge's rows state.")
    note = CharField(default="", allow_blank=True, help_text="Why.")


class RecordConflictSerializer(Serializer):
    id = CharField(source="node.id", help_text="The record, or the edge's start.")
    name = CharField(source="node.name")
    edge = DisputedEdgeSerializer(allow_null=True, help_text="Null unless the property is an edge's.")
    urgent = BooleanField(help_text="No rule of the schema settles it.")
    property = RecordPropertySerializer(
        source="traced", allow_null=True, help_text="Null if the types differ."
    )
    types = serializers.SerializerMethodField(help_text="Each, with the sources that give it.")

    def get_types(self, dispute: ConflictDetail) -> dict[str, list[str]]:
        return dict(dispute.types)


class MergeSearchSerializer(Serializer):
    state = serializers.ChoiceField(SharedValue.State.choices, default=SharedValue.State.WAITING)
    q = CharField(default="", allow_blank=True, help_text="Text that the value holds.")


class MergeSerializer(Serializer):
    key = CharField(source="shared.key", help_text="To name it in a decision.")
    type = CharField(source="shared.type")
    property = CharField(source="shared.property")
    value = CharField(source="shared.value")
    state = CharField(source="shared.state", help_text=", ".join(SharedValue.State.values))
    size = IntegerField(source="shared.size", help_text="How many ids have it.")
    ids = serializers.SerializerMethodField(help_text=f"Up to {merges.SAMPLE} of them.")
    decision = IntegerField(source="decision.pk", allow_null=True)

    def get_ids(self, merge: merges.MergeDetail) -> list[str]:
        return [node.id for node in merge.nodes]


class MergeDecisionSerializer(Serializer):
    action = CharField(help_text=f"One of: {', '.join(merges.ACTIONS)}.")
    keys = _texts(max_length=1000)
    note = CharField(default="", allow_blank=True, help_text="Why.")


class EdgeCountSerializer(Serializer):
    relation = CharField()
    start = CharField(help_text="A type.")
    end = CharField()
    edges = IntegerField()


class GraphCountsSerializer(Serializer):
    types = serializers.DictField(child=IntegerField())
    hidden = IntegerField()
    edges = EdgeCountSerializer(many=True)
    edges_current = BooleanField(help_text="False until a large graph's edges are counted again.")
