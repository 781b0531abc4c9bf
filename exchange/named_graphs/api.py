"""Named graphs and their submissions in the API."""

from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.views import APIView

from exchange.models.rdf import NamedGraph, Submission
from exchange.named_graphs import graphs
from exchange.named_graphs.downloads import graph_download
from exchange.named_graphs.uploads import Upload
from ingest.runs.api import RunSerializer, accepted
from kgportal.accounts.roles import user_of
from kgportal.api.negotiation import AnyAccepted
from kgportal.api.validation import validated
from kgportal.errors import PortalError
from kgportal.formats.rdf.syntaxes import FORMATS, format_named
from kgportal.web.downloads import download

RDF_BODIES: dict[str, Any] = {format.media_types[0]: OpenApiTypes.STR for format in FORMATS.values()}
FILES = {
    "type": "object",
    "properties": {"files": {"type": "array", "items": {"type": "string", "format": "binary"}}},
}


class NamedGraphSerializer(serializers.ModelSerializer):
    iri = serializers.CharField()
    has_shapes = serializers.SerializerMethodField()

    class Meta:
        model = NamedGraph
        fields = ["id", "iri", "description", "resolves_literals", "has_shapes", "size", "created"]
        read_only_fields = ["size"]

    def get_has_shapes(self, graph: NamedGraph) -> bool:
        return bool(graph.shapes)


class GraphSettingsSerializer(serializers.Serializer):
    description = serializers.CharField(required=False, allow_blank=True)
    resolves_literals = serializers.BooleanField(required=False)


class SubmissionSerializer(serializers.ModelSerializer):
    graph = serializers.CharField(source="graph.iri")
    status = serializers.CharField(help_text="Its run's status, `withdrawing` or `withdrawn`.")

    class Meta:
        model = Submission
        fields = [
            *("id", "uuid", "graph", "name", "format", "triples"),
            *("agent", "created", "status", "run", "withdrawal"),
        ]


class QueuedSubmissionsSerializer(serializers.Serializer):
    runs = RunSerializer(many=True, help_text="One for each file.")
    submissions = SubmissionSerializer(many=True)


class SubmissionFilter(filters.FilterSet):
    graph = filters.CharFilter("graph__iri")


def uploads_in(request: Request) -> list[Upload]:
    if request.content_type.startswith("multipart/"):
        return [Upload.of(file) for _, files in request.FILES.lists() for file in files]
    media_type = request.content_type.partition(";")[0].strip().lower()
    if name := request.query_params.get("format"):
        media_type = format_named(name).media_types[0]
    if request.headers.get("Transfer-Encoding", "").lower() == "chunked":
        # Django takes a body without a length for empty, although the server has joined its chunks.
        return [Upload("", request.META["wsgi.input"], media_type)]
    if not request.stream:
        return []
    return [Upload("", request.stream, media_type, int(request.META["CONTENT_LENGTH"]))]


class NamedGraphViewSet(viewsets.ReadOnlyModelViewSet):
    """The graphs that take submissions."""

    queryset = NamedGraph.objects.select_related("dataset")
    serializer_class = NamedGraphSerializer
    filterset_fields = ["iri"]
    content_negotiation_class = AnyAccepted
    lookup_value_regex = r"\d{1,18}"

    def create(self, request: Request) -> Response:
        """Register a graph. 409 if it is registered already."""
        body = validated(NamedGraphSerializer, request.data)
        return Response(NamedGraphSerializer(graphs.register(**body)).data, 201)

    @extend_schema(request=GraphSettingsSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        graph = self.get_object()
        body = validated(GraphSettingsSerializer, request.data, partial=True)
        graphs.configure(user_of(request), graph, **body)
        return Response(NamedGraphSerializer(graph).data)

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a graph for good, with its submissions. 409 while one of its runs has not ended."""
        graphs.delete(user_of(request), self.get_object())
        return Response(status=204)

    @extend_schema(
        parameters=[
            OpenApiParameter("format", enum=list(FORMATS), default="turtle"),
            OpenApiParameter("as_of", int, description="The id of one of its submissions."),
        ],
        responses={(200, "text/turtle"): OpenApiTypes.STR},
    )
    @action(detail=True)
    def download(self, request: Request, pk: str) -> HttpResponseBase:
        """The graph with its provenance: as it is, or as it was just after a submission."""
        graph, submission = self.get_object(), None
        if as_of := request.query_params.get("as_of"):
            id = serializers.IntegerField(min_value=1, max_value=1 << 62).run_validation(as_of)
            submission = get_object_or_404(graph.submissions, pk=id)
        return graph_download(graph, request.query_params.get("format", "turtle"), submission)


class ShapesView(APIView):
    content_negotiation_class = AnyAccepted

    @extend_schema(responses={(200, "text/turtle"): OpenApiTypes.STR})
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """A graph's SHACL shapes. 404 if it has none."""
        graph = get_object_or_404(NamedGraph.objects.exclude(shapes=""), pk=pk)
        return download(graph.shapes, f"graph-{pk}-shapes.ttl", "text/turtle")

    @extend_schema(request=RDF_BODIES, responses=NamedGraphSerializer)
    def put(self, request: Request, pk: int) -> Response:
        """Set the shapes that later submissions must meet."""
        graph, uploads = get_object_or_404(NamedGraph, pk=pk), uploads_in(request)
        if len(uploads) != 1:
            raise PortalError("Send the shapes as the body, or as one file.")
        graphs.set_shapes(graph, uploads[0])
        return Response(NamedGraphSerializer(graph).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        graphs.set_shapes(get_object_or_404(NamedGraph, pk=pk), None)
        return Response(status=204)


class SubmissionViewSet(viewsets.ReadOnlyModelViewSet):
    """Submissions of RDF, the latest first."""

    queryset = Submission.objects.select_related("graph", "run", "withdrawal")
    serializer_class = SubmissionSerializer
    filterset_class = SubmissionFilter
    lookup_value_regex = r"\d{1,18}"

    @extend_schema(
        parameters=[
            OpenApiParameter("graph", required=True, description="A registered graph's IRI."),
            OpenApiParameter(
                "format", enum=list(FORMATS), description="A body's, in place of its Content-Type."
            ),
        ],
        request=RDF_BODIES | {"multipart/form-data": FILES},
        responses={202: QueuedSubmissionsSerializer},
    )
    def create(self, request: Request) -> Response:
        """Queue an RDF body, or each of several files. 400, and nothing is queued, if any is invalid."""
        uploads = uploads_in(request)
        graph = graphs.find(request.query_params.get("graph", ""))
        submissions = graphs.submit(user_of(request), graph, uploads)
        queued = {"runs": [each.run for each in submissions], "submissions": submissions}
        return Response(QueuedSubmissionsSerializer(queued, context={"request": request}).data, 202)

    @extend_schema(request=None, responses={202: RunSerializer})
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        """Remove what no other submission states. 409 unless it is loaded."""
        return accepted(graphs.withdraw(user_of(request), self.get_object()), request)


router = SimpleRouter()
router.register("graphs", NamedGraphViewSet, basename="named-graph")
router.register("submissions", SubmissionViewSet)
urlpatterns = [
    path("graphs/<int:pk>/shapes/", ShapesView.as_view(), name="named-graph-shapes"),
    *router.urls,
]
