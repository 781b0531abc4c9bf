from django.urls import path
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from curation.sheet.answers import id_of
from kgportal.api.validation import validated
from kgportal.errors import NotReadyError
from linkage.duplicates.search import Duplicates
from linkage.duplicates.sheet import row_of
from linkage.models import DuplicateGroup


class DuplicatesSerializer(serializers.Serializer):
    size = serializers.SerializerMethodField()
    ids = serializers.ListField(child=serializers.CharField())
    confidence = serializers.FloatField(help_text="The probability that they are one thing.")
    reasons = serializers.ListField(child=serializers.CharField())
    type = serializers.CharField(help_text="Their top type.")
    found = serializers.DateTimeField(help_text="When this group was first listed.")
    row = serializers.SerializerMethodField(help_text="Its `id` in `sheets/duplicates/`.")

    def get_row(self, group: DuplicateGroup) -> str:
        return id_of(row_of(group))

    def get_size(self, group: DuplicateGroup) -> int:
        return len(group.ids)


class DuplicatesQuerySerializer(serializers.Serializer):
    least = serializers.FloatField(
        source="confidence__gte", required=False, min_value=0, max_value=1, help_text="The least confidence."
    )
    since = serializers.DateTimeField(source="found__gt", required=False, help_text="Only those found later.")
    id = serializers.CharField(source="members__node", required=False, help_text="Only this record's group.")


class DuplicatesView(generics.GenericAPIView):
    queryset = DuplicateGroup.objects.none()
    serializer_class = DuplicatesSerializer
    filter_backends = ()

    @extend_schema(
        parameters=[DuplicatesQuerySerializer],
        responses={
            200: DuplicatesSerializer(many=True),
            503: OpenApiResponse(description="They are being worked out. Ask again after `Retry-After`."),
        },
    )
    def get(self, request: Request) -> Response:
        """Groups of records that may be the same thing, the surest first."""
        query = validated(DuplicatesQuerySerializer, request.query_params)
        if pending := Duplicates().pending():
            raise NotReadyError(pending)
        page = self.paginate_queryset(DuplicateGroup.objects.filter(**query))
        return self.get_paginated_response(DuplicatesSerializer(page, many=True).data)


urlpatterns = [path("records/duplicates/", DuplicatesView.as_view(), name="duplicates")]
