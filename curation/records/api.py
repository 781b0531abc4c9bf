"""Records: searching them, tracing their values, and deciding on them."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, generics, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from curation.records import decisions
from curation.records import serializers as shapes
from curation.records.conflicts import disputes
from curation.records.edge_conflicts import pick_edge_value
from curation.records.merges import decide_merges, merges
from curation.records.neighbours import neighbourhood
from curation.records.provenance import creation_of, trace
from ingest.graph.disagreements import single_edge_fields
from ingest.graph.former_ids import followed
from ingest.graph.index.conflicts import Conflicts
from ingest.graph.index.totals import count_edges, totals
from ingest.graph.index.upkeep import catch_up
from ingest.graph.part import Part, needs_index
from ingest.models import SharedValue
from kgportal.accounts.roles import user_of
from kgportal.api.validation import validated
from mappings.decisions.api import DecisionSerializer

PATIENCE = 20


class Indexing(exceptions.APIException):
    status_code = status.HTTP_503_SERVICE_UNAVAILABLE
    default_detail = "The latest changes are still being indexed. Ask again: each request carries that on."
    wait = 1


def require_index() -> None:
    if not catch_up(PATIENCE):
        raise Indexing


class IndexedList(generics.GenericAPIView):
    filter_backends = ()

    def page(self, items: Any) -> list[Any]:
        return list(self.paginate_queryset(items) or ())

    def answer(self, results: Any) -> Response:
        return self.get_paginated_response(self.get_serializer(results, many=True).data)


class RecordView(APIView):
    @extend_schema(parameters=[shapes.RecordRequestSerializer], responses=shapes.RecordSerializer)
    def get(self, request: Request) -> Response:
        """One record, by any of its ids: each value with its source, run, row and rule, and its edges."""
        asked = validated(shapes.RecordRequestSerializer, request.query_params)
        if needs_index():
            require_index()
        part = Part([asked["id"], later := followed(asked["id"])])
        if not (node := part.node(asked["id"]) or part.node(later)):
            raise exceptions.NotFound(f"No record has the id '{asked['id']}'.")
        found = {
            "node": node,
            "creation": creation_of(node),
            "traced": trace(part, [node])[node.id],
            "around": neighbourhood(part, node, asked["edges"]),
        }
        return Response(shapes.RecordSerializer(found).data)


class RecordDecisionsView(APIView):
    @extend_schema(request=shapes.RecordDecisionSerializer, responses={201: DecisionSerializer})
    def post(self, request: Request) -> Response:
        """Correct, hide, merge or separate. Undo it like any decision."""
        decision = decisions.decide_records(
            user_of(request), **validated(shapes.RecordDecisionSerializer, request.data)
        )
        return Response(DecisionSerializer(decision).data, status.HTTP_201_CREATED)


class ConflictsView(IndexedList):
    serializer_class = shapes.RecordConflictSerializer

    @extend_schema(responses=shapes.RecordConflictSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Values and types that differ between the rows of a record or an edge, until a curator picks."""
        require_index()
        if single_edge_fields().exists():
            count_edges()
        return self.answer(disputes(self.page(Conflicts())))


class EdgeDecisionsView(APIView):
    @extend_schema(request=shapes.EdgeDecisionSerializer, responses={201: DecisionSerializer})
    def post(self, request: Request) -> Response:
        """Pick a value in an edge's conflict. Undo it like any decision."""
        decision = pick_edge_value(user_of(request), **validated(shapes.EdgeDecisionSerializer, request.data))
        return Response(DecisionSerializer(decision).data, status.HTTP_201_CREATED)


class MergesView(IndexedList):
    serializer_class = shapes.MergeSerializer

    @extend_schema(parameters=[shapes.MergeSearchSerializer], responses=shapes.MergeSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The `merge_on` values that several ids share; by default those that wait for a curator."""
        asked = validated(shapes.MergeSearchSerializer, request.query_params)
        require_index()
        found = SharedValue.objects.filter(state=asked["state"], value__icontains=asked["q"])
        return self.answer(merges(self.page(found)))

    @extend_schema(request=shapes.MergeDecisionSerializer, responses={201: DecisionSerializer})
    def post(self, request: Request) -> Response:
        """Let values merge their records, or dismiss them. Undo it like any decision."""
        decision = decide_merges(user_of(request), **validated(shapes.MergeDecisionSerializer, request.data))
        return Response(DecisionSerializer(decision).data, status.HTTP_201_CREATED)


class CountsView(APIView):
    @extend_schema(responses=shapes.GraphCountsSerializer)
    def get(self, request: Request) -> Response:
        """Records by type, and edges by relation."""
        require_index()
        return Response(shapes.GraphCountsSerializer(totals()).data)


urlpatterns = [
    path("records/record/", RecordView.as_view(), name="record"),
    path("records/decisions/", RecordDecisionsView.as_view(), name="record-decisions"),
    path("records/conflicts/", ConflictsView.as_view(), name="conflicts"),
    path("records/edge-decisions/", EdgeDecisionsView.as_view(), name="edge-decisions"),
    path("records/merges/", MergesView.as_view(), name="merges"),
    path("records/counts/", CountsView.as_view(), name="record-counts"),
]
