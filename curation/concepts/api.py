from contextlib import nullcontext

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from curation.concepts.effects import effects_of
from kgportal.accounts.roles import user_of
from kgportal.api.validation import EncodingField, validated
from kgportal.models import Project
from mappings.decisions.api import DecisionSerializer, NoteSerializer
from mappings.own_concepts.sheets import OnClash, apply_sheet, plan_sheet
from vocabularies.api.serializers import VocabularyImportSerializer
from vocabularies.files import unpacked
from vocabularies.models import Vocabulary
from vocabularies.skos.spreadsheets import read_sheet


class ConceptSheetSerializer(NoteSerializer):
    file = serializers.FileField()
    encoding = EncodingField()
    dry_run = serializers.BooleanField(default=False, help_text="Only report what would change.")
    remove = serializers.BooleanField(default=False, help_text="Remove the concepts whose rows were deleted.")
    clashes = serializers.ChoiceField(
        [each.value for each in OnClash],
        default=OnClash.REFUSE.value,
        help_text="What to do with changes made since the export, where the sheet edits the same cell.",
    )


class CellDifferenceSerializer(serializers.Serializer):
    column = serializers.CharField()
    was = serializers.ListField(child=serializers.CharField())
    now = serializers.ListField(child=serializers.CharField())


class ChangedConceptSerializer(serializers.Serializer):
    uri = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    change = serializers.CharField(help_text="`added`, `changed` or `removed`.")
    differences = CellDifferenceSerializer(many=True)


class ConceptSheetReportSerializer(VocabularyImportSerializer):
    concepts = ChangedConceptSerializer(many=True)
    unlinked = serializers.IntegerField(help_text="Uses in records that may lose their link.")
    clashes = serializers.ListField(child=serializers.CharField())
    decision = DecisionSerializer(allow_null=True)


class ConceptSheetView(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(
        request=ConceptSheetSerializer, responses=dict.fromkeys((200, 201), ConceptSheetReportSerializer)
    )
    def post(self, request: Request, code: str) -> Response:
        """Import an edited sheet into an open vocabulary. 201 if that made a decision."""
        vocabulary, said = (
            get_object_or_404(Vocabulary, code=code),
            validated(ConceptSheetSerializer, request.data),
        )
        sheet = read_sheet(*unpacked(said["file"].name, said["file"].read()), said.get("encoding") or None)
        with nullcontext() if said["dry_run"] else Project.lock():
            plan = plan_sheet(vocabulary, sheet, remove=said["remove"], clashes=said["clashes"])
            effects = effects_of(plan.draft)
            decision = (
                None
                if said["dry_run"]
                else apply_sheet(user_of(request), plan, said["clashes"], said["note"])
            )
        report = {"concepts": effects.concepts, "clashes": plan.clashes, "warnings": plan.warnings}
        body = ConceptSheetReportSerializer(
            effects.counts | report | {"unlinked": effects.unlinked, "decision": decision}
        ).data
        return Response(body, status.HTTP_201_CREATED if decision else status.HTTP_200_OK)


urlpatterns = [path("vocabularies/<str:code>/sheet/", ConceptSheetView.as_view())]
