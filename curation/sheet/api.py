"""Any sheet through the API: its rows, and applying some as one decision."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from curation.sheet.answers import id_of
from curation.sheet.applying import apply_rows
from curation.sheet.contents import contents_of
from curation.sheet.entries import Entry, entered
from curation.sheet.kinds import Row
from curation.sheet.views import sheet_for
from kgportal.accounts.roles import user_of
from kgportal.api.pagination import Pagination
from kgportal.api.validation import validated
from kgportal.errors import NotReadyError
from mappings.decisions.api import DecisionSerializer


def _texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


class SheetRowSerializer(serializers.Serializer):
    id = serializers.SerializerMethodField()
    value = serializers.CharField(source="subject")
    property = serializers.CharField()
    action = serializers.CharField(source="answer.action")
    concepts = _texts(source="answer.concepts")
    label = serializers.CharField(source="answer.label")  # type: ignore[assignment]
    parts = _texts(source="answer.parts")
    record = serializers.CharField(source="answer.record")
    confidence = serializers.FloatField()
    reason = serializers.CharField()
    family = serializers.CharField()
    uses = serializers.IntegerField(allow_null=True)

    def get_id(self, row: Row) -> str:
        return id_of(row)


class SheetEntrySerializer(serializers.Serializer):
    id = serializers.CharField(required=False, help_text="Without it, `value` and `property` name the row.")
    value = serializers.CharField(required=False)
    property = serializers.CharField(required=False, allow_blank=True)
    action = serializers.CharField()
    concepts = _texts(required=False, help_text="URIs, labels or codes.")
    label = serializers.CharField(required=False, allow_blank=True)  # type: ignore[assignment]
    parts = _texts(required=False)
    record = serializers.CharField(required=False, allow_blank=True, help_text="An id.")


class SheetAnswersSerializer(serializers.Serializer):
    rows = SheetEntrySerializer(many=True, allow_empty=False)
    note = serializers.CharField(default="", allow_blank=True, max_length=5000)
    dry_run = serializers.BooleanField(default=False, help_text="Only say what would be left out.")


class LeftOutSerializer(serializers.Serializer):
    value = serializers.CharField()
    reason = serializers.CharField()


class SheetOutcomeSerializer(serializers.Serializer):
    decision = DecisionSerializer(allow_null=True)
    applied = serializers.IntegerField()
    left_out = LeftOutSerializer(many=True)


class SheetPagination(Pagination):
    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        page = super().get_paginated_response_schema(schema)
        about = "Which rows are not on the sheet, if there are more than it holds. Else it is empty."
        page["properties"]["omitted"] = {"type": "string", "description": about}
        return page


class SheetView(ListAPIView):
    """A sheet's rows, the surest first. It takes the query string of the sheet's page."""

    serializer_class = SheetRowSerializer
    filter_backends = []
    pagination_class = SheetPagination

    def get_paginated_response(self, data: Any) -> Response:
        response = super().get_paginated_response(data)
        response.data["omitted"] = sheet_for(self.request, self.kwargs["name"]).omitted()
        return response

    def get_queryset(self) -> Any:
        sheet, query = sheet_for(self.request, self.kwargs["name"]), self.request.query_params.dict()
        if pending := sheet.pending():
            raise NotReadyError(pending)
        return contents_of(sheet).found(sheet, {}, query)

    @extend_schema(
        parameters=[OpenApiParameter("vocabulary", description="For a sheet that is about one.")],
        request=SheetAnswersSerializer,
        responses={200: SheetOutcomeSerializer, 201: SheetOutcomeSerializer},
    )
    def post(self, request: Request, name: str) -> Response:
        """Apply rows as one decision. Those that were decided meanwhile are left out; 409 if all are."""
        sheet, said = sheet_for(request, name), validated(SheetAnswersSerializer, request.data)
        if pending := sheet.pending():
            raise NotReadyError(pending)
        found = entered(sheet, [Entry(f"rows[{n}]", **row) for n, row in enumerate(said["rows"])])
        gone = {place: entry.value or entry.id for place, entry in found.gone.items()}
        outcome = apply_rows(
            user_of(request), sheet, found.rows, said["note"], gone=gone, dry_run=said["dry_run"]
        )
        body = {
            "decision": outcome.decision,
            "applied": len(outcome.applied),
            "left_out": [{"value": value, "reason": reason} for value, reason in outcome.left_out],
        }
        code = status.HTTP_201_CREATED if outcome.decision else status.HTTP_200_OK
        return Response(SheetOutcomeSerializer(body).data, code)


urlpatterns = [path("sheets/<slug:name>/", SheetView.as_view(), name="sheet")]
