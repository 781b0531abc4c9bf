from typing import Any

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView

from curation.sheet.api import SheetRowSerializer
from curation.sheet.contents import contents_of
from kgportal.errors import NotReadyError
from linkage.ends.sheet import EndSheet


class EndSuggestionSerializer(serializers.Serializer):
    id = serializers.CharField()
    name = serializers.CharField()
    confidence = serializers.FloatField()
    reason = serializers.CharField()


class MissingEndSerializer(SheetRowSerializer):
    concepts = label = parts = uses = None  # type: ignore[assignment]
    type = serializers.CharField(source="about.use.end.type")
    by = serializers.CharField(source="about.use.end.by", help_text="`id` or `match`.")
    edges = serializers.IntegerField(source="about.use.edges")
    sources = serializers.ListField(source="about.use.sources", child=serializers.CharField())
    obstacle = serializers.CharField(source="about.use.obstacle", help_text="Why its edges wait.")
    suggestions = EndSuggestionSerializer(source="about.suggestions", many=True)


@extend_schema(parameters=[OpenApiParameter("show", enum=["missing", "decided"]), OpenApiParameter("source")])
class MissingEndsView(ListAPIView):
    """The ends for which edges wait, those with most edges first. `POST sheets/ends/` decides them."""

    serializer_class = MissingEndSerializer
    filter_backends = []

    def get_queryset(self) -> Any:
        query = self.request.query_params.dict()
        if pending := (sheet := EndSheet(query)).pending():
            raise NotReadyError(pending)
        return sorted(contents_of(sheet).found(sheet, {}, query), key=lambda row: (-(row.uses or 0), row.key))


urlpatterns = [path("edges/missing-ends/", MissingEndsView.as_view(), name="missing-ends")]
