"""Sources: their settings, their mappings and their uploaded files."""

import json
from typing import Any

from django.db.models import Prefetch
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from ingest.definitions.spec import MAPPING_KEYS
from ingest.definitions.storage import DEFAULTS, revision_of
from ingest.fetchers.written_keys import masked
from ingest.models import Source
from ingest.runs import deletion
from kgportal.accounts.roles import user_of
from kgportal.api.validation import validated
from kgportal.errors import did_you_mean
from mappings.models import MappingVersion
from projects.sources import edits


@extend_schema_field(OpenApiTypes.OBJECT)
class SectionField(serializers.JSONField):
    """A part of a source's YAML file."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise serializers.ValidationError("Expected an object.")
        text = json.dumps(super().to_internal_value(data), ensure_ascii=False)
        serializers.CharField().run_validation(text.replace("\\\\", "").replace("\\u0000", "\0"))
        return data


class SourceInputSerializer(serializers.Serializer):
    name = serializers.CharField(help_text="It cannot change.")
    title = serializers.CharField(required=False, allow_blank=True)
    priority = serializers.IntegerField(required=False)
    enabled = serializers.BooleanField(required=False)
    schedule = serializers.CharField(
        required=False, allow_blank=True, max_length=200, help_text="A cron line."
    )
    fetch = SectionField()
    read = SectionField(required=False)
    mapping = SectionField(help_text="`nodes` and `edges`.")
    revision = serializers.CharField(
        required=False, help_text="As it was read. If the source has changed since, the answer is 409."
    )

    def validate_mapping(self, mapping: dict[str, Any]) -> dict[str, Any]:
        for key in mapping:
            if key not in MAPPING_KEYS:
                raise serializers.ValidationError(f"Unknown key '{key}'.{did_you_mean(key, MAPPING_KEYS)}")
        return mapping

    def validate(self, data: dict[str, Any]) -> dict[str, Any]:
        known = [*self.fields, *SourceSerializer.Meta.fields]
        for key in self.initial_data:
            if key not in known:
                hint = " Put it inside 'mapping'." if key in MAPPING_KEYS else did_you_mean(key, known)
                raise serializers.ValidationError(f"Unknown key '{key}'.{hint}")
        return data

    def definition(self) -> dict[str, Any]:
        data = self.validated_data
        settings = {key: data[key] for key in DEFAULTS if key in data}
        return settings | (dict.fromkeys(MAPPING_KEYS) | data["mapping"] if "mapping" in data else {})


class SourceSerializer(serializers.ModelSerializer):
    fetch = serializers.SerializerMethodField(
        help_text="A key shows as ***, which can be sent back as it is."
    )
    read = SectionField()
    mapping = serializers.SerializerMethodField()
    version = serializers.SerializerMethodField(help_text="The number of the mapping's current version.")
    revision = serializers.SerializerMethodField()

    class Meta:
        model = Source
        fields = ["name", *DEFAULTS, "mapping", "version", "revision", "trusted", "published"]

    def get_fetch(self, source: Any) -> dict[str, Any]:
        return masked(source.fetch)

    def get_mapping(self, source: Any) -> dict[str, Any]:
        return source.mapping.latest[0].definition

    def get_version(self, source: Any) -> int:
        return source.mapping.latest[0].number

    def get_revision(self, source: Any) -> str:
        return revision_of(source, source.mapping.latest[0])


class MappingVersionSerializer(serializers.ModelSerializer):
    user = serializers.CharField(source="user.username", allow_null=True)
    mapping = SectionField(source="definition")

    class Meta:
        model = MappingVersion
        fields = ["number", "user", "created", "mapping"]


class SourceFilesSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(), min_length=1)


class UploadsSerializer(serializers.Serializer):
    upload = serializers.ListField(child=serializers.DictField(child=serializers.CharField()))


def _files(request: Request) -> list[Any]:
    return validated(SourceFilesSerializer, request.data)["files"]


class SourceViewSet(viewsets.ReadOnlyModelViewSet):
    """What is saved here reaches only the folders, hosts and variables that the operator allows."""

    queryset = Source.objects.select_related("mapping").prefetch_related(
        Prefetch("mapping__versions", MappingVersion.objects.order_by("-number")[:1], to_attr="latest")
    )
    serializer_class = SourceSerializer
    lookup_field = "name"
    lookup_value_regex = "[^/]+"

    @extend_schema(request=SourceInputSerializer, responses={201: SourceSerializer})
    def create(self, request: Request) -> Response:
        """400 lists every problem; 409 if the name is taken."""
        body = self._body()
        definition = {key: value for key, value in body.definition().items() if value is not None}
        source = edits.create(user_of(request), body.validated_data["name"], definition)
        return self._show(source, status.HTTP_201_CREATED)

    @extend_schema(request=SourceInputSerializer)
    def update(self, request: Request, name: str) -> Response:
        """Replace the whole definition."""
        return self._change(self._body(), dict.fromkeys(DEFAULTS))

    @extend_schema(request=SourceInputSerializer)
    def partial_update(self, request: Request, name: str) -> Response:
        """Replace the keys that are given."""
        return self._change(self._body(partial=True), {})

    def destroy(self, request: Request, name: str) -> Response:
        """Delete the source with its rows and runs. Decisions and tables stay."""
        deletion.delete_source(user_of(request), self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=SourceFilesSerializer)
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def upload(self, request: Request, name: str) -> Response:
        """Have later runs read these files."""
        return self._show(edits.upload(user_of(request), self.get_object(), _files(request)))

    @extend_schema(responses=MappingVersionSerializer(many=True))
    @action(detail=True)
    def versions(self, request: Request, name: str) -> Response:
        """The mapping's versions, the latest first."""
        page = self.paginate_queryset(
            self.get_object().mapping.versions.select_related("user").order_by("-number")
        )
        return self.get_paginated_response(MappingVersionSerializer(page, many=True).data)

    @extend_schema(request=None, parameters=[OpenApiParameter("number", int, "path")])
    @action(detail=True, methods=["post"], url_path=r"versions/(?P<number>[0-9]{1,9})/restore")
    def restore(self, request: Request, name: str, number: str) -> Response:
        """Make an earlier mapping the current one, as a new version."""
        source = self.get_object()
        version = get_object_or_404(source.mapping.versions, number=number)
        return self._show(edits.restore(user_of(request), source, version))

    def _body(self, partial: bool = False) -> SourceInputSerializer:
        body = SourceInputSerializer(data=self.request.data, partial=partial)
        body.is_valid(raise_exception=True)
        return body

    def _change(self, body: SourceInputSerializer, others: dict[str, None]) -> Response:
        source, data = self.get_object(), body.validated_data
        if data.get("name", source.name) != source.name:
            raise serializers.ValidationError({"name": ["A source's name cannot change."]})
        changes = others | body.definition()
        return self._show(edits.change(user_of(self.request), source, changes, data.get("revision", "")))

    def _show(self, source: Source, code: int = status.HTTP_200_OK) -> Response:
        return Response(SourceSerializer(self.get_queryset().get(pk=source.pk)).data, code)


class UploadViewSet(viewsets.ViewSet):
    parser_classes = [MultiPartParser]

    @extend_schema(request=SourceFilesSerializer, responses={201: UploadsSerializer})
    def create(self, request: Request) -> Response:
        """Keep files for a source that is yet to be made. The answer is that source's `fetch`."""
        return Response({"upload": edits.land(_files(request))}, status.HTTP_201_CREATED)


router = SimpleRouter()
router.register("sources", SourceViewSet)
router.register("uploads", UploadViewSet, basename="upload")
urlpatterns = router.urls
