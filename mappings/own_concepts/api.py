"""Concepts in the REST API. Every write is a decision."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from kgportal.accounts.roles import user_of
from kgportal.api.validation import validated
from kgportal.errors import PortalError
from mappings.decisions.api import DecisionSerializer, NoteSerializer, note_of
from mappings.decisions.candidates import vocabulary_coded
from mappings.models import Decision
from mappings.own_concepts import structure
from mappings.own_concepts.edits import add_concept, added_concept, edit_concept
from vocabularies.api.serializers import ConceptSerializer
from vocabularies.api.views import ConceptReading
from vocabularies.models import Concept


def _texts(help_text: str = "URIs.", *, required: bool = False) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), help_text=help_text, required=required)


class _Strict(NoteSerializer):
    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # A misspelt key would otherwise look like a change that was made.
        if unknown := sorted(self.initial_data.keys() - self.fields.keys()):
            raise serializers.ValidationError({key: ["There is no such key."] for key in unknown})
        return attrs


class _ConceptParts(_Strict):
    language = serializers.CharField(
        default="en", allow_blank=True, help_text="Of the label, the synonyms and the definition."
    )
    label = serializers.CharField(required=False)  # type: ignore[assignment]
    synonyms = _texts("Values that spell one match the concept.")
    definition = serializers.CharField(required=False, allow_blank=True)
    notation = _texts("Further codes.")
    broader = _texts()
    related = _texts()
    exactMatch = _texts()
    closeMatch = _texts()
    broadMatch = _texts()
    narrowMatch = _texts()
    relatedMatch = _texts()


class NewConceptSerializer(_ConceptParts):
    vocabulary = serializers.CharField(help_text="An open vocabulary's code.")
    label = serializers.CharField()
    code = serializers.CharField(required=False, help_text="The end of its URI. By default, a random one.")


class ConceptChangeSerializer(_ConceptParts):
    deprecated = serializers.BooleanField(required=False)
    isReplacedBy = _texts("URIs. Once it is deprecated, its values, rules and corrections go to these.")


class ConceptDecisionSerializer(serializers.Serializer):
    concept = ConceptSerializer(allow_null=True, help_text="Null while its addition awaits an admin.")
    decision = DecisionSerializer(allow_null=True, help_text="Null if nothing changed.")


class ChosenConceptsSerializer(_Strict):
    concepts = _texts(required=True)


class ConceptMergeSerializer(ChosenConceptsSerializer):
    into = serializers.CharField(help_text="The URI of the concept that survives, in any vocabulary.")


class ConceptMoveSerializer(ChosenConceptsSerializer):
    broader = _texts("The URIs of their new parents; none for the top.", required=True)
    keep = serializers.BooleanField(default=False, help_text="They keep their present parents too.")


def _created(decision: Decision) -> Response:
    return Response(DecisionSerializer(decision).data, status.HTTP_201_CREATED)


class ConceptViewSet(ConceptReading):
    """Concepts. The list has removed ones and unused candidates only when asked by `status` or `uri`."""

    @extend_schema(request=NewConceptSerializer, responses={201: ConceptDecisionSerializer})
    def create(self, request: Request) -> Response:
        """Add a concept to an open vocabulary."""
        parts = _parts(NewConceptSerializer, request)
        vocabulary = vocabulary_coded(parts.pop("vocabulary"))
        options = {name: parts.pop(name) for name in ("language", "code", "note") if name in parts}
        decision = add_concept(user_of(request), vocabulary, parts, **options)
        body = ConceptDecisionSerializer({"concept": added_concept(decision), "decision": decision})
        return Response(body.data, status.HTTP_201_CREATED)

    @extend_schema(request=ConceptChangeSerializer, responses=ConceptDecisionSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change a concept. Each list replaces the present one; what is not given stays."""
        concept, parts = self.get_object(), _parts(ConceptChangeSerializer, request)
        language, note = parts.pop("language"), parts.pop("note")
        decision = edit_concept(user_of(request), concept, parts, language, None, note)
        return Response(ConceptDecisionSerializer({"concept": self.get_object(), "decision": decision}).data)

    @extend_schema(responses={200: DecisionSerializer})
    def destroy(self, request: Request, pk: str) -> Response:
        """Remove a concept that no record uses, and reject its label as a value."""
        concept = self.get_object()
        if concept.uses:
            raise PortalError(f"'{concept}' is in use. Merge it into another, or deprecate it.")
        decision = structure.delete_concepts(user_of(request), [concept.uri], note_of(request))
        return Response(DecisionSerializer(decision).data)

    @extend_schema(request=ConceptMergeSerializer, responses={201: DecisionSerializer})
    @action(detail=False, methods=["post"])
    def merge(self, request: Request) -> Response:
        """Merge concepts into one. Each stays, as deprecated and replaced, and all that named it follows."""
        said = validated(ConceptMergeSerializer, request.data)
        return _created(structure.merge_concepts(user_of(request), said.pop("concepts"), **said))

    @extend_schema(request=ConceptMoveSerializer, responses={201: DecisionSerializer})
    @action(detail=False, methods=["post"])
    def move(self, request: Request) -> Response:
        """Put concepts under others."""
        said = validated(ConceptMoveSerializer, request.data)
        return _created(
            structure.move_concepts(user_of(request), said.pop("concepts"), said.pop("broader"), **said)
        )

    @extend_schema(request=ChosenConceptsSerializer, responses={201: DecisionSerializer})
    @action(detail=False, methods=["post"])
    def deprecate(self, request: Request) -> Response:
        """Deprecate concepts, with no replacement."""
        said = validated(ChosenConceptsSerializer, request.data)
        return _created(structure.deprecate_concepts(user_of(request), said["concepts"], said["note"]))


def _parts(shape: type[serializers.Serializer], request: Request) -> dict[str, Any]:
    """A parent must be a concept here, since a mistyped URI would count as one in another vocabulary."""
    parts = validated(shape, request.data)
    known = Concept.objects.active().filter(uri__in=parts.get("broader", ())).values_list("uri", flat=True)
    if unknown := set(parts.get("broader", ())) - set(known):
        raise PortalError(f"There is no concept {min(unknown)}.")
    return parts


router = SimpleRouter()
router.register("concepts", ConceptViewSet)
urlpatterns = router.urls
