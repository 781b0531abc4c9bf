"""Bulk edits, new records, and adding and removing edges."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import (
    BooleanField,
    CharField,
    DictField,
    IntegerField,
    ListField,
    Serializer,
    ValidationError,
)
from rest_framework.views import APIView

from curation.edits import bulk
from curation.edits.creation import create_record
from curation.edits.edges import ADD, REMOVE, edit_edge
from curation.edits.selections import ids_in, selection_of
from kgportal.accounts.roles import user_of
from kgportal.api.validation import validated
from mappings.decisions.api import DecisionSerializer, NoteSerializer


def _texts(**options: Any) -> ListField:
    return ListField(child=CharField(), **options)


class BulkEditSerializer(NoteSerializer):
    ids = _texts(
        required=False, max_length=bulk.MOST_RECORDS, help_text="The records, unless `filter` is given."
    )
    filter = CharField(
        required=False, allow_blank=True, help_text="A query string of `records/`; empty for all."
    )
    action = CharField(help_text=f"One of: {', '.join(bulk.ACTIONS)}.")
    property = CharField(default="")
    values = _texts(default=list, max_length=100, help_text="The new texts, or concepts by URI or code.")
    old = _texts(default=list, max_length=100, help_text="Those to replace or remove.")
    dry_run = BooleanField(default=False, help_text="Only give the preview.")
    seen = CharField(
        default="", help_text="A preview's `version`: 409 if the edit would now do anything else."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # A misspelt key would otherwise widen the edit, or apply a dry run.
        if unknown := sorted(self.initial_data.keys() - self.fields.keys()):
            raise ValidationError({key: ["There is no such key."] for key in unknown})
        if ("ids" in attrs) == ("filter" in attrs):
            raise ValidationError("Give either ids or filter.")
        return attrs


class EditExampleSerializer(Serializer):
    id = CharField()
    name = CharField()
    before = _texts()
    after = _texts()


class EditPreviewSerializer(Serializer):
    summary = CharField()
    selected = IntegerField()
    changed = IntegerField()
    unchanged = IntegerField()
    unfit = IntegerField(help_text="Left alone, since their type does not have the property.")
    examples = EditExampleSerializer(many=True)
    version = CharField(help_text="To give as `seen`.")


class NewRecordSerializer(NoteSerializer):
    type = CharField()
    name = CharField()
    id = CharField(default="", allow_blank=True, help_text="By default, one is made.")
    values = DictField(child=_texts(max_length=1000), default=dict, help_text="By property.")


class CreatedRecordSerializer(Serializer):
    id = CharField()
    decision = DecisionSerializer()


class EdgeEditSerializer(NoteSerializer):
    action = CharField(help_text=f"`{ADD}` or `{REMOVE}`.")
    start = CharField()
    relation = CharField()
    end = CharField(help_text="A record's id, or a concept if the relation ends at those.")
    key = CharField(default="", allow_blank=True)


class EditsView(APIView):
    @extend_schema(
        request=BulkEditSerializer, responses={200: EditPreviewSerializer, 201: DecisionSerializer}
    )
    def post(self, request: Request) -> Response:
        """Edit many records as one decision, or preview that. 409 if it would change none."""
        said = validated(BulkEditSerializer, request.data)
        ids = said["ids"] if "ids" in said else ids_in(selection_of(said["filter"]))
        edit = bulk.Edit(*(said[name] for name in bulk.Edit._fields))
        if said["dry_run"]:
            return Response(EditPreviewSerializer(bulk.preview(ids, edit)).data)
        decision = bulk.edit_records(user_of(request), ids, edit, said["note"], said["seen"])
        return Response(DecisionSerializer(decision).data, status.HTTP_201_CREATED)


class NewRecordView(APIView):
    @extend_schema(request=NewRecordSerializer, responses={201: CreatedRecordSerializer})
    def post(self, request: Request) -> Response:
        """Create a record. Undo it like any decision."""
        decision, id = create_record(user_of(request), **validated(NewRecordSerializer, request.data))
        return Response(
            CreatedRecordSerializer({"id": id, "decision": decision}).data, status.HTTP_201_CREATED
        )


class EdgesView(APIView):
    @extend_schema(request=EdgeEditSerializer, responses={201: DecisionSerializer})
    def post(self, request: Request) -> Response:
        """Add or remove an edge. Undo it like any decision."""
        decision = edit_edge(user_of(request), **validated(EdgeEditSerializer, request.data))
        return Response(DecisionSerializer(decision).data, status.HTTP_201_CREATED)


urlpatterns = [
    path("records/edits/", EditsView.as_view(), name="record-edits"),
    path("records/new/", NewRecordView.as_view(), name="record-new"),
    path("records/edges/", EdgesView.as_view(), name="record-edges"),
]
