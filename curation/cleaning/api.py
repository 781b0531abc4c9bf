from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from curation.cleaning.problems import Problems
from kgportal.api.validation import validated
from vocabularies.models import StoredFinding, Vocabulary
from vocabularies.quality.findings import Kind


class FixSerializer(serializers.Serializer):
    action = serializers.CharField(help_text="`label`, `merge`, `deprecate`, `delete` or `remove`.")
    label = serializers.CharField(required=False, help_text="The text that it is to have.")  # type: ignore[assignment]
    into = serializers.CharField(
        source="concept", required=False, help_text="The URI of the concept that stays."
    )
    property = serializers.CharField(required=False, help_text="The kind of label or link, as in SKOS.")
    language = serializers.CharField(required=False)
    old = serializers.CharField(required=False, help_text="The text, or the link's target, that goes.")


class ProblemSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text=f"One of {', '.join(Kind)}.")
    concepts = serializers.ListField(
        child=serializers.CharField(), help_text="URIs. The fix changes the first."
    )
    label = serializers.CharField(help_text="Of the first concept.")  # type: ignore[assignment]
    fix = FixSerializer()
    reason = serializers.CharField()
    confidence = serializers.FloatField(min_value=0, max_value=1)


class ProblemQuerySerializer(serializers.Serializer):
    kind = serializers.ChoiceField([str(kind) for kind in Kind], required=False)


class ProblemsView(generics.GenericAPIView):
    queryset = StoredFinding.objects.none()
    serializer_class = ProblemSerializer
    filter_backends = ()

    @extend_schema(
        parameters=[ProblemQuerySerializer],
        responses={
            200: ProblemSerializer(many=True),
            503: OpenApiResponse(description="They are being worked out. Ask again after `Retry-After`."),
        },
    )
    def get(self, request: Request, code: str) -> Response:
        """What is wrong with a vocabulary, each with a proposed fix; by kind, the surest first."""
        query = validated(ProblemQuerySerializer, request.query_params)
        found = Problems(get_object_or_404(Vocabulary, code=code)).findings().filter(**query)
        return self.get_paginated_response(ProblemSerializer(self.paginate_queryset(found), many=True).data)


urlpatterns = [path("vocabularies/<str:code>/problems/", ProblemsView.as_view(), name="problems")]
