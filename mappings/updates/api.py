from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import NotFound
from rest_framework.generics import GenericAPIView
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kgportal.accounts.roles import user_of
from kgportal.api.permissions import AdminWrites
from kgportal.api.validation import validated
from mappings.updates.offers import matching_candidates, offers
from mappings.updates.repairs import flagged, repairs, replace_concept
from vocabularies.api.serializers import VocabularyImportSerializer
from vocabularies.models import Version, Vocabulary
from vocabularies.updates.waiting_versions import apply_version, discard_version, stage_file, waiting_version


def _vocabulary(code: str) -> Vocabulary:
    return get_object_or_404(Vocabulary, code=code)


class WaitingVersionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Version
        fields = ["id", "name", "created", "revision", "summary", "differences", "warnings"]


class VersionFileSerializer(serializers.Serializer):
    file = serializers.FileField()


class SeenVersionSerializer(serializers.Serializer):
    id = serializers.IntegerField(min_value=1, max_value=2**31, help_text="Of the waiting version.")
    revision = serializers.IntegerField(required=False, help_text="As seen; 409 if it has changed.")


class ProposedReplacementSerializer(serializers.Serializer):
    concepts = serializers.ListField(child=serializers.CharField())
    reason = serializers.CharField()


class FlaggedRuleSerializer(serializers.Serializer):
    table = serializers.CharField()
    value = serializers.CharField()


class FlaggedUseSerializer(serializers.Serializer):
    kind = serializers.CharField()
    subject = serializers.CharField()
    proposal = serializers.IntegerField(source="decision", allow_null=True)


class RepairSerializer(serializers.Serializer):
    concept = serializers.CharField()
    removed = serializers.BooleanField(help_text="If not, it is deprecated, or a superseded candidate.")
    rules = FlaggedRuleSerializer(many=True)
    others = FlaggedUseSerializer(many=True, help_text="Corrections, own concepts and waiting proposals.")
    proposals = ProposedReplacementSerializer(many=True)


class ReplacementSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True, help_text="Of the decision.")
    concept = serializers.CharField(write_only=True)
    concepts = serializers.ListField(child=serializers.CharField(), write_only=True, max_length=100)
    note = serializers.CharField(default="", allow_blank=True)


class OfferSerializer(serializers.Serializer):
    candidate = serializers.CharField()
    concepts = serializers.ListField(child=serializers.CharField())


class UpdateView(APIView):
    permission_classes = [AdminWrites]
    parser_classes = [MultiPartParser]

    @extend_schema(responses=WaitingVersionSerializer)
    def get(self, request: Request, code: str) -> Response:
        """The version that waits, with its differences."""
        if version := waiting_version(_vocabulary(code)):
            return Response(WaitingVersionSerializer(version).data)
        raise NotFound("No version is waiting.")

    @extend_schema(request=VersionFileSerializer, responses={201: WaitingVersionSerializer, 204: None})
    def post(self, request: Request, code: str) -> Response:
        """Hold a file as the waiting version. 204 if it would change nothing."""
        file = validated(VersionFileSerializer, request.data)["file"]
        if version := stage_file(_vocabulary(code), file.name, file.read()):
            return Response(WaitingVersionSerializer(version).data, status.HTTP_201_CREATED)
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, code: str) -> Response:
        """Discard the waiting version."""
        discard_version(get_object_or_404(Version.objects.waiting(), vocabulary__code=code))
        return Response(status=status.HTTP_204_NO_CONTENT)


class ApplyView(APIView):
    permission_classes = [AdminWrites]

    @extend_schema(request=SeenVersionSerializer, responses=VocabularyImportSerializer)
    def post(self, request: Request, code: str) -> Response:
        """Apply the waiting version."""
        asked = validated(SeenVersionSerializer, request.data)
        version = get_object_or_404(_vocabulary(code).versions.only("pk"), pk=asked["id"])
        report = apply_version(user_of(request), version, asked.get("revision"))
        return Response(VocabularyImportSerializer(report).data)


class RepairsView(GenericAPIView):
    serializer_class = RepairSerializer
    filter_backends = ()

    @extend_schema(responses=RepairSerializer(many=True))
    def get(self, request: Request, code: str) -> Response:
        """The removed and deprecated concepts that decisions name, with replacements, best first."""
        rows = [
            {
                "concept": each.concept.uri,
                "removed": each.concept.status == each.concept.Status.REMOVED,
                "rules": each.rules,
                "others": each.others,
                "proposals": [
                    {"concepts": [concept.uri for concept in option.concepts], "reason": option.reason}
                    for option in each.proposals
                ],
            }
            for each in repairs(self.paginate_queryset(flagged(_vocabulary(code))) or [])
        ]
        return self.get_paginated_response(RepairSerializer(rows, many=True).data)

    @extend_schema(request=ReplacementSerializer, responses={201: ReplacementSerializer})
    def post(self, request: Request, code: str) -> Response:
        """Point all that names `concept` at `concepts`, as a decision that can be undone."""
        _vocabulary(code)
        data = validated(ReplacementSerializer, request.data)
        decision = replace_concept(user_of(request), data["concept"], data["concepts"], data["note"])
        return Response(ReplacementSerializer(decision).data, status.HTTP_201_CREATED)


class OffersView(GenericAPIView):
    serializer_class = OfferSerializer
    filter_backends = ()

    @extend_schema(responses=OfferSerializer(many=True))
    def get(self, request: Request, code: str) -> Response:
        """The candidates that match a label of this vocabulary. Map them as any other."""
        vocabulary = _vocabulary(code)
        found = offers(vocabulary, self.paginate_queryset(matching_candidates(vocabulary)) or [])
        rows = [{"candidate": one.uri, "concepts": [c.uri for c in some]} for one, some in found.items()]
        return self.get_paginated_response(rows)


urlpatterns = [
    path("update/", UpdateView.as_view()),
    path("update/apply/", ApplyView.as_view()),
    path("repairs/", RepairsView.as_view()),
    path("offers/", OffersView.as_view()),
]
