from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from curation.alignment.changes import store_matches
from kgportal.accounts.roles import user_of
from kgportal.api.validation import validated
from mappings.decisions.api import DecisionSerializer
from vocabularies.alignments import Match, matches_between
from vocabularies.api.pairs import VocabularyPairSerializer
from vocabularies.models import Alignment
from vocabularies.skos.data import MATCHES


class MatchSerializer(serializers.Serializer):
    subject = serializers.CharField(help_text="A concept's URI.")
    relation = serializers.ChoiceField(MATCHES, allow_blank=True, help_text="Empty takes the match away.")
    object = serializers.CharField()


class NewMatchesSerializer(serializers.Serializer):
    matches = serializers.ListField(child=MatchSerializer(), min_length=1)
    note = serializers.CharField(default="", allow_blank=True)


class AlignmentsView(generics.GenericAPIView):
    queryset = Alignment.objects.none()
    serializer_class = MatchSerializer
    filter_backends = ()

    @extend_schema(parameters=[VocabularyPairSerializer], responses=MatchSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The stored matches from the concepts of one vocabulary to those of another."""
        pair = validated(VocabularyPairSerializer, request.query_params)
        page = self.paginate_queryset(matches_between(pair["vocabulary"], pair["to"]))
        return self.get_paginated_response(MatchSerializer(page, many=True).data)

    @extend_schema(request=NewMatchesSerializer, responses={201: DecisionSerializer})
    def post(self, request: Request) -> Response:
        """Store, change or take away matches, as one decision."""
        given = validated(NewMatchesSerializer, request.data)
        decision = store_matches(
            user_of(request), [Match(**each) for each in given["matches"]], given["note"]
        )
        return Response(DecisionSerializer(decision).data, status.HTTP_201_CREATED)


urlpatterns = [path("alignments/", AlignmentsView.as_view(), name="alignments")]
