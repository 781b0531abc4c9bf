from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from exchange.sssom.alignments import alignment_download
from exchange.sssom.imports import MappingFile, import_mappings, preview
from exchange.sssom.plans import KEYWORDS
from exchange.sssom.reader import SUBJECTS
from exchange.sssom.writer import MEDIA_TYPE, sssom_download
from kgportal.accounts.roles import user_of
from kgportal.api.negotiation import AnyAccepted
from kgportal.api.validation import EncodingField, validated
from kgportal.errors import PortalError
from kgportal.web.downloads import XLSX
from mappings.tables.api import FileParser, TableImportedSerializer
from vocabularies.api.pairs import VocabularyPairSerializer


class MappingsOptionsSerializer(serializers.Serializer):
    table = serializers.CharField(default=KEYWORDS, help_text="For rows that name none.")
    subjects = serializers.ChoiceField(
        list(SUBJECTS), default="label", help_text="How sources write a subject."
    )
    encoding = EncodingField()
    dry_run = serializers.BooleanField(default=False, help_text="Only count.")
    version = serializers.CharField(
        required=False, help_text="From a dry run: 409 if its result has changed."
    )
    note = serializers.CharField(default="", allow_blank=True)


class SkippedRowSerializer(serializers.Serializer):
    row = serializers.IntegerField()
    value = serializers.CharField()
    reason = serializers.CharField()


class MappingsImportedSerializer(TableImportedSerializer):
    skipped = SkippedRowSerializer(many=True)


class AlignmentSetView(APIView):
    content_negotiation_class = AnyAccepted

    @extend_schema(parameters=[VocabularyPairSerializer], responses={(200, MEDIA_TYPE): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponseBase:
        """The stored matches between two vocabularies as SSSOM/TSV."""
        return alignment_download(**validated(VocabularyPairSerializer, request.query_params))


class MappingSetView(APIView):
    parser_classes = [MultiPartParser, FileParser]
    content_negotiation_class = AnyAccepted

    @extend_schema(responses={(200, MEDIA_TYPE): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponseBase:
        """All tables and decisions as SSSOM/TSV."""
        return sssom_download()

    @extend_schema(
        parameters=[MappingsOptionsSerializer],
        request={MEDIA_TYPE: OpenApiTypes.STR, "text/csv": OpenApiTypes.STR, XLSX: OpenApiTypes.BINARY},
        responses=MappingsImportedSerializer,
    )
    def post(self, request: Request) -> Response:
        """Import SSSOM or a keyword sheet, sent as the body or as the multipart field `file`.

        A mapping set's external metadata goes in the further field `metadata`.
        """
        given = validated(MappingsOptionsSerializer, request.query_params)
        if isinstance(request.data, bytes):
            name, data = "a file", request.data
        elif file := request.FILES.get("file"):
            name, data = str(file.name), file.read()
        else:
            raise PortalError("Send the file as the body, or as the multipart field `file`.")
        metadata = beside.read() if (beside := request.FILES.get("metadata")) else b""
        upload = MappingFile(
            name, data, given["table"], given["subjects"], metadata, given.get("encoding", "")
        )
        if given["dry_run"]:
            plan, decision = preview(upload), None
        else:
            plan, decision = import_mappings(
                user_of(request), upload, note=given["note"], seen=given.get("version")
            )
        result = {
            "unchanged": plan.unchanged,
            "version": plan.version,
            "skipped": plan.skipped,
            "warnings": plan.remarks,
        }
        return Response(MappingsImportedSerializer(plan.counts | result | {"decision": decision}).data)
