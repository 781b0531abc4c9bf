"""Value tables: their rules one by one, and as files."""

from typing import Any

from django.db.models import Count
from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers, status
from rest_framework.parsers import BaseParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from kgportal.accounts.roles import user_of
from kgportal.api.negotiation import AnyAccepted
from kgportal.api.validation import EncodingField, validated
from kgportal.errors import PortalError
from kgportal.web.downloads import XLSX
from mappings.decisions.api import DecisionSerializer
from mappings.history.table_entries import TableEntry
from mappings.models import Decision, Rule, Table
from mappings.tables import edits
from mappings.tables.downloads import table_download
from mappings.tables.files import read_table_file, vocabularies_of
from mappings.tables.listing import entry_keys, listed
from mappings.tables.named_tables import create_table, delete_table
from mappings.tables.three_way_merge import merged
from vocabularies.lookup import find_concept


class TableSerializer(serializers.Serializer):
    name = serializers.CharField()
    property = serializers.CharField(read_only=True, allow_null=True, help_text="If it is portal-wide.")
    rows = serializers.IntegerField(read_only=True)


class RuleSerializer(serializers.Serializer):
    value = serializers.CharField(source="entry.value")
    match = serializers.CharField(source="entry.match")
    action = serializers.CharField(source="entry.action")
    concepts = serializers.ListField(source="entry.concepts", child=serializers.CharField())
    replacement = serializers.CharField(source="entry.replacement")
    note = serializers.CharField()
    uses = serializers.IntegerField()
    version = serializers.CharField(help_text="Send it with an edit of this rule.")


class RuleEditSerializer(serializers.Serializer):
    value = serializers.CharField()
    match = serializers.ChoiceField(Rule.Match.values, default=Rule.Match.KEY.value)
    concepts = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Each a URI, `VOCABULARY:code` or a code."
    )
    replacement = serializers.CharField(default="", allow_blank=True)
    ignore = serializers.BooleanField(default=False)
    remove = serializers.BooleanField(default=False)
    note = serializers.CharField(default="", allow_blank=True)
    version = serializers.CharField(default="", allow_blank=True, help_text="Of the rule that it replaces.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if sum(bool(attrs[name]) for name in ("concepts", "replacement", "ignore", "remove")) != 1:
            raise serializers.ValidationError("Give one of concepts, replacement, ignore and remove.")
        return attrs


class TableEditedSerializer(serializers.Serializer):
    decision = DecisionSerializer(allow_null=True, help_text="Null if nothing changed.")


class TableDownloadOptionsSerializer(serializers.Serializer):
    versioned = serializers.BooleanField(
        default=False, help_text="Add the column `version`, for a later import."
    )


class TableImportOptionsSerializer(serializers.Serializer):
    whole = serializers.BooleanField(default=False, help_text="Remove the rules that the file lacks.")
    overwrite = serializers.BooleanField(default=False, help_text="Overwrite edits made since the download.")
    encoding = EncodingField()
    dry_run = serializers.BooleanField(default=False, help_text="Only count.")
    version = serializers.CharField(
        required=False, help_text="From a dry run: 409 if its result has changed."
    )
    note = serializers.CharField(default="", allow_blank=True)


class TableImportedSerializer(TableEditedSerializer):
    added = serializers.IntegerField()
    changed = serializers.IntegerField()
    removed = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    version = serializers.CharField()
    warnings = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Of how the file was read."
    )


class FileParser(BaseParser):
    media_type = "*/*"

    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        return stream.read()


def _edited(decision: Decision | None, code: int = status.HTTP_200_OK) -> Response:
    return Response(TableEditedSerializer({"decision": decision}).data, code)


class TableView(generics.GenericAPIView):
    queryset = Table.objects.all()
    serializer_class: type[serializers.Serializer] = TableSerializer
    lookup_field = "name"
    filter_backends = ()


class TableList(TableView, generics.ListAPIView):
    queryset = Table.objects.select_related("property").annotate(rows=Count("rules")).order_by("name")

    @extend_schema(responses={201: TableEditedSerializer})
    def post(self, request: Request) -> Response:
        """Create an empty table."""
        name = validated(TableSerializer, request.data)["name"]
        return _edited(create_table(user_of(request), name), status.HTTP_201_CREATED)


class TableDetail(TableView, generics.RetrieveAPIView):
    queryset = TableList.queryset

    @extend_schema(responses={200: TableEditedSerializer})
    def delete(self, request: Request, name: str) -> Response:
        """Delete a table and its rules, as a decision that can be undone. 409 while a mapping uses it."""
        return _edited(delete_table(user_of(request), self.get_object()))


class TableRules(TableView):
    @extend_schema(responses=RuleSerializer(many=True), parameters=[OpenApiParameter("q")])
    def get(self, request: Request, name: str) -> Response:
        table = self.get_object()
        keys = self.paginate_queryset(entry_keys(table, request.query_params.get("q", "").strip()))
        return self.get_paginated_response(RuleSerializer(listed(table, keys or []), many=True).data)

    @extend_schema(request=RuleEditSerializer, responses=TableEditedSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Add, change or remove one rule. 409 unless `version` is that of the rule which is there now."""
        table, given = self.get_object(), validated(RuleEditSerializer, request.data)
        vocabularies = vocabularies_of(table)
        uris = [find_concept(each, vocabularies).uri for each in given["concepts"]]
        entry = TableEntry.of(
            given["value"], given["match"], uris, given["note"], replacement=given["replacement"]
        )
        save = edits.remove_entry if given["remove"] else edits.put_entry
        return _edited(save(user_of(request), table, entry, given["version"], given["note"]))


class TableFileView(TableView):
    parser_classes = [MultiPartParser, FileParser]
    content_negotiation_class = AnyAccepted

    @extend_schema(
        parameters=[
            OpenApiParameter("type", enum=["csv", "xlsx"], default="csv"),
            TableDownloadOptionsSerializer,
        ],
        responses={(200, "text/csv"): OpenApiTypes.STR, (200, XLSX): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, name: str) -> HttpResponseBase:
        options = validated(TableDownloadOptionsSerializer, request.query_params)
        return table_download(self.get_object(), request.query_params.get("type", "csv"), **options)

    @extend_schema(
        parameters=[TableImportOptionsSerializer],
        request={"text/csv": OpenApiTypes.STR, XLSX: OpenApiTypes.BINARY},
        responses=TableImportedSerializer,
    )
    def post(self, request: Request, name: str) -> Response:
        """Import a CSV file or a workbook, sent as the body or as the multipart field `file`."""
        table, options = self.get_object(), validated(TableImportOptionsSerializer, request.query_params)
        if isinstance(request.data, bytes):
            file, data = "The file", request.data
        elif upload := request.FILES.get("file"):
            file, data = str(upload.name), upload.read()
        else:
            raise PortalError("Send the file as the body, or as the multipart field `file`.")
        content = read_table_file(file, data, vocabularies_of(table), encoding=options.get("encoding"))
        entries = merged(
            user_of(request), table, content, whole=options["whole"], overwrite=options["overwrite"]
        ).entries
        found = edits.difference(table, entries, whole=options["whole"])
        decision = None
        if not options["dry_run"]:
            seen = options.get("version", found.version)
            decision = edits.import_entries(
                user_of(request), table, entries, whole=options["whole"], note=options["note"], seen=seen
            )
        counts = {part: len(getattr(found, part)) for part in ("added", "changed", "removed")}
        result = {**counts, "unchanged": found.unchanged, "version": found.version, "decision": decision}
        return Response(TableImportedSerializer(result | {"warnings": content.remarks}).data)


urlpatterns = [
    path("", TableList.as_view(), name="tables"),
    path("<path:name>/rules/", TableRules.as_view(), name="table-rules"),
    path("<path:name>/file/", TableFileView.as_view(), name="table-file"),
    path("<path:name>/", TableDetail.as_view(), name="table"),
]
