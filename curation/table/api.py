"""Listing records, and counting them by facet."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BooleanField, CharField, IntegerField, ListField, Serializer
from rest_framework.views import APIView

from curation.records.api import IndexedList, require_index
from curation.table.facets import facet
from curation.table.filters import Filter
from curation.table.rows import Row, Rows
from curation.table.selection import Selection
from kgportal.api.validation import validated
from vocabularies.models import Concept


def _texts(help_text: str) -> ListField:
    return ListField(child=CharField(allow_blank=True), default=list, help_text=help_text)


class RecordFilterSerializer(Serializer):
    """It documents what `Filter` reads."""

    q = CharField(default="", allow_blank=True, help_text="Words that a record must all hold.")
    source = _texts("Any of these.")  # type: ignore[assignment]
    type = _texts("Any of these, with their subtypes.")
    concept = _texts("URIs of concepts that a record must all link to.")
    narrower = BooleanField(default=False, help_text="Whether a concept below one in `concept` will do.")
    missing = _texts("Properties of which a record must have no value.")
    has = _texts("Properties of which it must have a value.")
    incomplete = _texts("`required` or `recommended`: it lacks a property that its type calls so.")
    links = _texts("`dead`: it has a dead link.")
    hidden = BooleanField(default=False, help_text="The records that curators hid, instead of the others.")


class RecordSearchSerializer(RecordFilterSerializer):
    column = _texts("Properties to give in `values`.")
    sort = CharField(default="", allow_blank=True, help_text="A property, with `-` before it to descend.")


class RecordListingSerializer(Serializer):
    id = CharField()
    name = CharField()
    type = CharField()
    sources = ListField(child=CharField())
    values = serializers.SerializerMethodField(help_text="If any `column` is asked for. Concepts are URIs.")

    def get_values(self, row: Row) -> dict[str, list[str]]:
        return {
            name: [each.uri if isinstance(each, Concept) else each for each in values]
            for name, values in row.cells.items()
        }

    def to_representation(self, instance: Row) -> dict[str, Any]:
        return {key: value for key, value in super().to_representation(instance).items() if value != {}}


class FacetRequestSerializer(RecordFilterSerializer):
    of = CharField(help_text="A property, `@type` or `@source`.")
    find = CharField(default="", allow_blank=True, help_text="Text that a value or label must hold.")
    limit = IntegerField(default=100, min_value=1, max_value=1000)


class FacetOptionSerializer(Serializer):
    value = CharField(help_text="Canonical text, or a concept's URI.")
    label = CharField()  # type: ignore[assignment]
    count = IntegerField(help_text="Records with it, or with a concept or type below it.")


class FacetSerializer(Serializer):
    options = FacetOptionSerializer(many=True)
    more = IntegerField(help_text="Options past the limit.")
    missing = IntegerField(source="missing.count", allow_null=True, help_text="Records with no value.")


class RecordsView(IndexedList):
    serializer_class = RecordListingSerializer

    @extend_schema(parameters=[RecordSearchSerializer], responses=RecordListingSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Search and list the records. 503 while a large change is being indexed.

        `is.PROPERTY=VALUE`, `min.PROPERTY` and `max.PROPERTY` filter by a property's values.
        """
        asked = validated(RecordSearchSerializer, request.query_params)
        return self.answer(self.page(Rows(_selection(request), asked["column"], asked["sort"])))


class FacetView(APIView):
    @extend_schema(parameters=[FacetRequestSerializer], responses=FacetSerializer)
    def get(self, request: Request) -> Response:
        """The commonest values of a facet among the records that the same filters find."""
        asked = validated(FacetRequestSerializer, request.query_params)
        return Response(
            FacetSerializer(facet(_selection(request), asked["of"], asked["find"], asked["limit"])).data
        )


def _selection(request: Request) -> Selection:
    filter = Filter.parse(request.query_params)
    require_index()
    return Selection(filter)


urlpatterns = [
    path("records/", RecordsView.as_view(), name="records"),
    path("records/facet/", FacetView.as_view(), name="record-facet"),
]
