"""Taking decisions, reading them, and taking them back."""

from typing import Any

from django.db.models import QuerySet
from django.urls import path
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.views import APIView

from kgportal.accounts.roles import user_of
from kgportal.api.permissions import AdminWrites
from kgportal.api.validation import validated
from kgportal.errors import PortalError
from kgportal.models import Project
from mappings.decisions.choice import Choice
from mappings.decisions.verdicts import Action, Verdict, apply_verdict
from mappings.history import log, proposals
from mappings.models import Change, Decision, Field
from mappings.models.history import DecisionQuerySet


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
            *("status", "reviewer", "proposal", "would_undo", "undoes", "undone_by"),
        ]


class DecisionDetailSerializer(DecisionSerializer):
    changes = ChangeSerializer(many=True)

    class Meta(DecisionSerializer.Meta):
        fields = [*DecisionSerializer.Meta.fields, "changes"]


class NoteSerializer(serializers.Serializer):
    note = serializers.CharField(default="", allow_blank=True, help_text="Why.")


def _texts(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), required=False, help_text=help_text)


def _text(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, help_text=help_text)


class ValueNameSerializer(serializers.Serializer):
    property = serializers.CharField(help_text="The property that the value's field fills.")
    value = serializers.CharField()


class FieldNameSerializer(serializers.Serializer):
    source = serializers.CharField()  # type: ignore[assignment]
    name = serializers.CharField()


class VerdictSerializer(NoteSerializer):
    action = serializers.ChoiceField(Action.values)
    candidates = _texts("Their URIs.")
    values = ValueNameSerializer(many=True, required=False, help_text="Values that wait without a candidate.")
    concepts = _texts("For `map`: the URIs to map to.")
    field = FieldNameSerializer(
        required=False, help_text="For `map` and `reject`: decide in this field only."
    )
    merge = serializers.BooleanField(
        required=False, help_text="For `approve`: the other candidates become synonyms of the first."
    )
    label = _text("For `approve`: a corrected label.")  # type: ignore[assignment]
    definition = _text("For `approve`.")
    broader = _texts("For `approve`: the URIs of broader concepts.")
    vocabulary = _text("For `approve`, another open vocabulary; for `nominate`, a closed one.")
    parts = _texts("For `split`: the items that the value lists.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # A misspelt `field` would otherwise widen the decision to every field.
        if unknown := sorted(self.initial_data.keys() - self.fields.keys()):
            raise serializers.ValidationError({key: ["There is no such key."] for key in unknown})
        return attrs


def _field(source: str, name: str) -> Field:
    if field := Field.objects.filter(mapping__name=source, name=name).order_by("-active").first():
        return field
    raise PortalError(f"The source '{source}' has no field '{name}'.")


def note_of(request: Request) -> str:
    return validated(NoteSerializer, request.data)["note"]


class DecisionFilter(filters.FilterSet):
    q = filters.CharFilter(method="by_text", help_text="In the summary, the note or what it changed.")
    standing = filters.BooleanFilter(method="by_standing", help_text="Whether it has effect now.")
    since = filters.IsoDateTimeFilter("created", "gte")
    until = filters.IsoDateTimeFilter("created", "lt")

    class Meta:
        model = Decision
        fields = ["author", "action", "status"]

    def by_text(self, decisions: DecisionQuerySet, name: str, text: str) -> QuerySet[Decision]:
        return decisions.mentioning(text)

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

    @extend_schema(request=VerdictSerializer, responses={201: DecisionSerializer})
    def create(self, request: Request) -> Response:
        """Decide candidates and waiting values, all or none. 409 if one is already decided.

        `exact` maps each candidate to its exact match in another vocabulary, and `nominate` notes values for
        a closed vocabulary's owner. Where decisions need an admin's approval, `status` is `proposed`.
        """
        said = validated(VerdictSerializer, request.data)
        values = [(each["property"], each["value"]) for each in said.pop("values", ())]
        choice = Choice(said.pop("candidates", ()), values)
        field = _field(**said.pop("field")) if "field" in said else None
        decision = apply_verdict(user_of(request), choice, Verdict(field=field, **said))
        return Response(DecisionSerializer(decision).data, status.HTTP_201_CREATED)

    @extend_schema(request=NoteSerializer, responses=DecisionSerializer)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, pk: str) -> Response:
        """Put back what it changed, as a new entry. 409 if a later decision depends on it.

        A proposal is withdrawn. Where curators need approval, their undo is itself a proposal.
        """
        entry = log.undo(user_of(request), self.get_object(), note_of(request))
        return Response(DecisionSerializer(entry).data)

    @extend_schema(request=NoteSerializer, responses=DecisionSerializer)
    @action(detail=True, methods=["post"], permission_classes=[AdminWrites])
    def approve(self, request: Request, pk: str) -> Response:
        """Take a proposal, as a new entry. 409 if what it would change has changed since."""
        entry = proposals.approve(user_of(request), self.get_object(), note_of(request))
        return Response(DecisionSerializer(entry).data)

    @extend_schema(request=NoteSerializer, responses=DecisionSerializer)
    @action(detail=True, methods=["post"], permission_classes=[AdminWrites])
    def decline(self, request: Request, pk: str) -> Response:
        """Turn a proposal down. The note becomes a comment on it."""
        proposal = proposals.decline(user_of(request), self.get_object(), note_of(request))
        return Response(DecisionSerializer(proposal).data)


class ApprovalSerializer(serializers.Serializer):
    needs_approval = serializers.BooleanField()


class ApprovalView(APIView):
    """Whether curators' decisions are proposals until an admin approves them."""

    permission_classes = [AdminWrites]
    serializer_class = ApprovalSerializer

    def get(self, request: Request) -> Response:
        return Response(ApprovalSerializer(Project.get()).data)

    def put(self, request: Request) -> Response:
        body = validated(ApprovalSerializer, request.data)
        proposals.require_approval(user_of(request), body["needs_approval"])
        return self.get(request)


router = SimpleRouter()
router.register("decisions", DecisionViewSet)
urlpatterns = [*router.urls, path("approval/", ApprovalView.as_view(), name="approval")]
