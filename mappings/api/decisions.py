"""The history: reading decisions, and taking them back."""

from typing import Any

from django.db.models import QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from kgportal.accounts.roles import user_of
from mappings.history import recording
from mappings.history.finding import mentioning
from mappings.models import Change, Decision


class ChangeSerializer(serializers.ModelSerializer):
    class Meta:
        model = Change
        fields = ["kind", "subject", "before", "after"]


class DecisionSerializer(serializers.ModelSerializer):
    undone_by: serializers.Field = serializers.PrimaryKeyRelatedField(read_only=True, allow_null=True)

    class Meta:
        model = Decision
        fields = [
            *("id", "uuid", "action", "summary", "note", "author", "created"),
            *("status", "reviewer", "proposal", "undoes", "undone_by"),
        ]


class DecisionDetailSerializer(DecisionSerializer):
    changes = ChangeSerializer(many=True)

    class Meta(DecisionSerializer.Meta):
        fields = [*DecisionSerializer.Meta.fields, "changes"]


class NoteSerializer(serializers.Serializer):
    note = serializers.CharField(default="", allow_blank=True, help_text="Why.")


def note_of(request: Request) -> str:
    body = NoteSerializer(data=request.data)
    body.is_valid(raise_exception=True)
    return body.validated_data["note"]


class DecisionFilter(filters.FilterSet):
    q = filters.CharFilter(method="by_text", help_text="In the summary, the note or what it changed.")
    standing = filters.BooleanFilter(method="by_standing", help_text="Whether it has effect now.")
    since = filters.IsoDateTimeFilter("created", "gte")
    until = filters.IsoDateTimeFilter("created", "lt")

    class Meta:
        model = Decision
        fields = ["author", "action", "status"]

    def by_text(self, decisions: QuerySet[Decision], name: str, text: str) -> QuerySet[Decision]:
        return decisions.filter(mentioning(text))

    def by_standing(self, decisions: QuerySet[Decision], name: str, wanted: bool) -> QuerySet[Decision]:
        standing = Decision.objects.standing()
        return decisions.filter(pk__in=standing) if wanted else decisions.exclude(pk__in=standing)


class DecisionViewSet(viewsets.ReadOnlyModelViewSet):
    """Every decision and table edit, the latest first."""

    queryset = Decision.objects.select_related("undone_by")
    filterset_class = DecisionFilter
    lookup_value_regex = r"\d+"

    def get_serializer_class(self) -> Any:
        return DecisionDetailSerializer if self.action == "retrieve" else DecisionSerializer

    @extend_schema(request=NoteSerializer, responses=DecisionSerializer)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, pk: str) -> Response:
        """Put back what it changed, as a new entry. 409 if a later decision changed the same thing."""
        entry = recording.undo(user_of(request), self.get_object(), note_of(request))
        return Response(DecisionSerializer(entry).data)


router = SimpleRouter()
router.register("decisions", DecisionViewSet)
urlpatterns = router.urls
