from functools import partial

from django.db.models import QuerySet, prefetch_related_objects
from django.http import HttpResponseBase
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, status, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from kgportal.accounts.roles import user_of
from kgportal.api.negotiation import AnyAccepted
from kgportal.api.permissions import AdminWrites
from kgportal.api.validation import validated
from kgportal.models import Project
from vocabularies.actions import create_vocabulary, delete_vocabulary, save_vocabulary
from vocabularies.api import serializers as shapes
from vocabularies.authorities.services import drop_service, set_service
from vocabularies.exports import MEDIA_TYPES, vocabulary_download
from vocabularies.imports import import_skos, preview_skos
from vocabularies.models import Concept, ConceptQuerySet, Vocabulary
from vocabularies.ready_made.actions import add_ready_made
from vocabularies.search import search


class VocabularyViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """SKOS vocabularies. Only admins may change them."""

    queryset = Vocabulary.objects.counted().prefetch_related("authority")
    serializer_class = shapes.VocabularySerializer
    permission_classes = [AdminWrites]
    filterset_fields = ["closed"]
    lookup_field = "code"
    lookup_value_regex = "[^/]+"

    @extend_schema(
        request=shapes.NewVocabularySerializer, responses={201: shapes.CreatedVocabularySerializer}
    )
    def create(self, request: Request) -> Response:
        """Add a vocabulary, from an uploaded file, ready-made or empty."""
        data = validated(shapes.NewVocabularySerializer, request.data)
        file, service = data.pop("file", None), data.pop("reconcile", None)
        if service and data["closed"] is None:
            data["closed"] = True
        if name := data.pop("builtin", None):
            data.pop("encoding", None)
            vocabulary, report = add_ready_made(name, **data)
        else:
            vocabulary, report = create_vocabulary(file=(file.name, file.read()) if file else None, **data)
        if service:
            set_service(vocabulary, **service)
        body = self.get_serializer(self.get_queryset().get(pk=vocabulary.pk)).data
        return Response(
            {**body, "report": shapes.VocabularyImportSerializer(report).data}, status.HTTP_201_CREATED
        )

    def partial_update(self, request: Request, code: str) -> Response:
        """Change a vocabulary's settings."""
        vocabulary, data = (
            self.get_object(),
            validated(shapes.VocabularySerializer, request.data, partial=True),
        )
        with Project.lock():
            if service := data.pop("authority", {}):
                set_service(vocabulary, **service)
            elif service is None:
                drop_service(vocabulary)
            save_vocabulary(vocabulary.code, **data)
        return self.retrieve(request)

    def perform_destroy(self, instance: Vocabulary) -> None:
        delete_vocabulary(instance, user_of(self.request))

    @extend_schema(request=shapes.VocabularyVersionSerializer, responses=shapes.VocabularyImportSerializer)
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def versions(self, request: Request, code: str) -> Response:
        """Import a new version. Concepts keep their ids, and those that it lacks are marked as removed."""
        vocabulary, data = self.get_object(), validated(shapes.VocabularyVersionSerializer, request.data)
        read = preview_skos if data["dry_run"] else partial(import_skos, again=True)
        report = read(vocabulary, data["file"].name, data["file"].read(), data.get("encoding"))
        return Response(shapes.VocabularyImportSerializer(report).data)

    @extend_schema(
        parameters=[shapes.ExportQuerySerializer],
        responses={(200, each): OpenApiTypes.BINARY for each in MEDIA_TYPES.values()},
    )
    @action(detail=True, content_negotiation_class=AnyAccepted)
    def export(self, request: Request, code: str) -> HttpResponseBase:
        """The vocabulary as SKOS, or as a sheet that an import reads back, with candidates marked."""
        return vocabulary_download(
            self.get_object(), **validated(shapes.ExportQuerySerializer, request.query_params.dict())
        )


class ConceptFilter(filters.FilterSet):
    vocabulary = filters.CharFilter("vocabulary__code", help_text="A vocabulary's code.")
    broader = filters.CharFilter("broader__uri", help_text="The URI of a parent.")

    class Meta:
        model = Concept
        fields = ["uri", "status", "deprecated"]


class ConceptReading(viewsets.ReadOnlyModelViewSet):
    """Writes are decisions, so `mappings.own_concepts.api` adds them and has the routes."""

    queryset = Concept.objects.select_related("vocabulary").prefetch_related("broader").order_by("id")
    serializer_class = shapes.ConceptSerializer
    filterset_class = ConceptFilter
    lookup_value_regex = r"\d+"

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        asked = any(map(self.request.query_params.get, ("status", "uri")))
        if self.action == "list" and not asked and isinstance(queryset, ConceptQuerySet):
            queryset = queryset.listed()
        elif self.action == "list" and not self.request.query_params.get("status"):
            queryset = queryset.exclude(status=Concept.Status.OFFERED)
        return super().filter_queryset(queryset)

    @extend_schema(
        parameters=[shapes.SearchQuerySerializer], responses=shapes.FoundConceptSerializer(many=True)
    )
    @action(detail=False, filter_backends=[])
    def search(self, request: Request) -> Response:
        """Concepts by label, synonym or code, best first."""
        params = request.query_params
        data = validated(
            shapes.SearchQuerySerializer, params.dict() | {"vocabulary": params.getlist("vocabulary")}
        )
        within = [vocabulary.pk for vocabulary in data["vocabulary"]] or None
        results = search(data["q"], within, data["limit"], candidates=data["candidates"])
        page = self.paginate_queryset(results) or []
        prefetch_related_objects([found.concept for found in page], "broader")
        return self.get_paginated_response(shapes.FoundConceptSerializer(page, many=True).data)
