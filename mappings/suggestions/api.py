from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kgportal.api.validation import validated
from mappings.suggestions import notice, suggest
from mappings.suggestions.authorities import services_notice
from mappings.suggestions.ranking import require_model


class SuggestionQuerySerializer(serializers.Serializer):
    value = serializers.CharField()
    property = serializers.CharField(required=False, help_text="Its vocabularies come first.")
    limit = serializers.IntegerField(default=10, min_value=1, max_value=100)


class SuggestionSerializer(serializers.Serializer):
    uri = serializers.CharField(source="concept.uri")
    label = serializers.CharField(source="concept.label")  # type: ignore[assignment]
    vocabulary = serializers.CharField(source="concept.vocabulary.code")
    score = serializers.FloatField(min_value=0, max_value=1)
    confidence = serializers.FloatField(help_text="The probability that a curator would choose it.")
    strength = serializers.CharField(help_text="The confidence in a word.")
    reason = serializers.CharField()
    definition = serializers.CharField()
    path = serializers.ListField(child=serializers.CharField(), help_text="Broader concepts, from the top.")


class SuggestionListSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    next = serializers.URLField(allow_null=True)
    previous = serializers.URLField(allow_null=True)
    results = SuggestionSerializer(many=True)
    notice = serializers.CharField(help_text="Why the embedding model, unless it is off, played no part.")


class SuggestionsView(APIView):
    @extend_schema(parameters=[SuggestionQuerySerializer], responses=SuggestionListSerializer)
    def get(self, request: Request) -> Response:
        """The concepts that a value may mean, best first. 503 while the embedding model is getting ready."""
        query = validated(SuggestionQuerySerializer, request.query_params)
        require_model()
        results = suggest(**query)
        page = {
            "count": len(results),
            "next": None,
            "previous": None,
            "results": results,
            "notice": f"{notice()} {services_notice()}".strip(),
        }
        return Response(SuggestionListSerializer(page).data)
