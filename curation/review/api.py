"""What awaits review. `POST /api/v1/decisions/` decides it."""

from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from curation.recommendations.upkeep import keep_up
from curation.review.filters import KINDS, SCORES, USES, Filter
from curation.review.origins import candidate_origins, value_origins
from curation.review.recommended import recommendations
from mappings.models import Recommendation, Term
from vocabularies.models import Concept

FILTERS = [
    OpenApiParameter("q", description="Part of its text."),
    OpenApiParameter("source"),
    OpenApiParameter("property", description="The property that a value was mapped to."),
    OpenApiParameter("run", int, description="A run that brought it."),
    OpenApiParameter("use", enum=list(USES), description="The lower end of a band of occurrences."),
    OpenApiParameter("score", enum=list(SCORES), description="How good its best suggestion is."),
    OpenApiParameter("kind", enum=list(KINDS)),
]


class CandidateOriginSerializer(serializers.Serializer):
    source = serializers.CharField(source="term.field.mapping.name")  # type: ignore[assignment]
    field = serializers.CharField(source="term.field.name")
    property = serializers.CharField(source="term.field.property.name")
    value = serializers.CharField(source="term.text")
    occurrences = serializers.IntegerField(source="term.uses", help_text="Rows with this spelling there.")
    run = serializers.IntegerField(source="first_seen.run_id", allow_null=True, help_text="That logged it.")
    record = serializers.CharField(source="place", allow_null=True, help_text="Its place in the log, if any.")


class QueuedSerializer(serializers.Serializer):
    origins = serializers.SerializerMethodField()

    @extend_schema_field(CandidateOriginSerializer(many=True))
    def get_origins(self, thing: Concept | Term) -> Any:
        return CandidateOriginSerializer(self.context["origins"][thing.pk], many=True).data


class CandidateSerializer(QueuedSerializer):
    uri = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    vocabulary = serializers.CharField(source="vocabulary.code")
    occurrences = serializers.IntegerField(source="uses", help_text="The rows that hold it.")


class WaitingValueSerializer(QueuedSerializer):
    property = serializers.CharField(source="field.property.name")
    value = serializers.CharField(source="text")
    state = serializers.CharField(help_text="`ambiguous`, `stale` or `unmatched`.")
    occurrences = serializers.IntegerField(source="total", help_text="The rows that hold it.")
    choices = serializers.SerializerMethodField(help_text="The URIs that an ambiguous value matches.")

    def get_choices(self, term: Term) -> list[str]:
        return [self.context["uris"][id] for id in term.choices or ()]


class RecommendationSerializer(serializers.Serializer):
    value = serializers.CharField()
    candidate = serializers.CharField(source="concept.uri", allow_null=True, help_text="Its URI, if any.")
    property = serializers.CharField(help_text="The property that it was meant for.")
    occurrences = serializers.IntegerField(source="uses")
    action = serializers.CharField(help_text="`map`, `approve`, `reject` or `split`.")
    concepts = serializers.SerializerMethodField(help_text="The URIs to map it to.")
    parts = serializers.ListField(child=serializers.CharField(), help_text="The texts to split it into.")
    confidence = serializers.FloatField(help_text="The probability that a curator would do just that.")
    reason = serializers.CharField()
    family = serializers.SerializerMethodField(help_text="What it is decided together with, if anything.")

    def get_concepts(self, recommendation: Recommendation) -> list[str]:
        return [uri for id in recommendation.concepts if (uri := self.context["uris"].get(id))]

    def get_family(self, recommendation: Recommendation) -> str | None:
        return recommendation.family or None


class QueueView(ListAPIView):
    filter_backends = []

    def chosen(self) -> Filter:
        chosen = Filter.read(self.request.query_params)
        if chosen.score or chosen.kind:
            keep_up(0)
        return chosen

    def get_serializer(self, *args: Any, **kwargs: Any) -> serializers.BaseSerializer:
        return super().get_serializer(
            *args, context=self.about(args[0] if args else []), many=kwargs.get("many", False)
        )

    def about(self, page: list[Any]) -> dict[str, Any]:
        """What the rows of a page need, read at once."""
        raise NotImplementedError


@extend_schema(parameters=FILTERS)
class CandidatesView(QueueView):
    """Undecided candidates in use, the most used first."""

    serializer_class = CandidateSerializer

    def get_queryset(self) -> QuerySet[Concept]:
        return self.chosen().candidates().select_related("vocabulary").order_by("-uses", "id")

    def about(self, page: list[Concept]) -> dict[str, Any]:
        return {"origins": candidate_origins(page)}


@extend_schema(parameters=FILTERS)
class WaitingValuesView(QueueView):
    """Values that link to nothing until somebody decides, the most used first."""

    serializer_class = WaitingValueSerializer

    def get_queryset(self) -> QuerySet[Term]:
        return self.chosen().values().select_related("field__property").order_by("-total", "id")

    def about(self, page: list[Term]) -> dict[str, Any]:
        choices = Concept.objects.filter(pk__in={id for term in page for id in term.choices or ()})
        return {"origins": value_origins(page), "uris": dict(choices.values_list("id", "uri"))}


@extend_schema(
    parameters=FILTERS,
    responses={200: RecommendationSerializer, 503: OpenApiResponse(description="Still being worked out.")},
)
class RecommendationsView(QueueView):
    """What the portal would do with each item of the queue, the surest first."""

    serializer_class = RecommendationSerializer

    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        Filter.read(request.query_params)  # A mistake in the query is not worth waiting for.
        if lag := keep_up():
            return Response({"detail": lag}, status=503, headers={"Retry-After": "2"})
        return self.list(request)

    def get_queryset(self) -> QuerySet[Recommendation]:
        return recommendations(Filter.read(self.request.query_params)).select_related("concept")

    def about(self, page: list[Recommendation]) -> dict[str, Any]:
        concepts = Concept.objects.filter(pk__in={id for each in page for id in each.concepts})
        return {"uris": dict(concepts.values_list("id", "uri"))}


urlpatterns = [
    path("recommendations/", RecommendationsView.as_view(), name="recommendations"),
    path("candidates/", CandidatesView.as_view(), name="candidates"),
    path("waiting-values/", WaitingValuesView.as_view(), name="waiting-values"),
]
