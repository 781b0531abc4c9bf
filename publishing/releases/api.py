"""Making releases, downloading their files, and comparing them."""

from functools import cached_property
from typing import Any

from django.http import HttpResponseBase
from django.urls import path, reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from kgportal.accounts.roles import user_of
from kgportal.api.negotiation import AnyAccepted
from kgportal.api.permissions import AdminWrites
from kgportal.api.validation import validated
from kgportal.jobs import runner
from publishing.models import PublicCopy, Release
from publishing.models.files import ReleaseFile
from publishing.releases import actions
from publishing.releases.changes import CHANGES, SUBJECTS, Changes, Comparison
from publishing.releases.public_copies import Privacy
from publishing.releases.stored_files import file_download

AS_BEFORE = "By default, as in the latest release."


class ReleaseOrderSerializer(serializers.Serializer):
    name = serializers.CharField()
    description = serializers.CharField(required=False, allow_blank=True, max_length=10_000)
    publisher = serializers.CharField(required=False, allow_blank=True, max_length=300, help_text=AS_BEFORE)
    licence = serializers.CharField(
        required=False, allow_blank=True, max_length=500, help_text=f"An SPDX id or an address. {AS_BEFORE}"
    )
    require_quality = serializers.BooleanField(
        default=None, allow_null=True, help_text=f"Refuse it while quality checks fail. {AS_BEFORE}"
    )


class ReleaseFileSerializer(serializers.Serializer):
    name = serializers.CharField()
    size = serializers.IntegerField()
    sha256 = serializers.CharField()
    url = serializers.CharField()


class PublicCopySerializer(serializers.ModelSerializer):
    status = serializers.CharField(help_text="Of the job that last made it.")
    withheld = serializers.SerializerMethodField(help_text="Why it has to be remade before visitors get it.")

    class Meta:
        model = PublicCopy
        fields = ["status", "message", "withdrawn", "withheld", "counts"]

    def get_withheld(self, copy: PublicCopy) -> str | None:
        return self._privacy.objection_to(copy.release) or None

    @cached_property
    def _privacy(self) -> Privacy:
        return Privacy()


class CopyActionSerializer(serializers.Serializer):
    action = serializers.CharField(help_text=f"One of {', '.join(actions.COPY_ACTIONS)}.")


class ReleaseSerializer(serializers.ModelSerializer):
    status = serializers.CharField(help_text="queued, running, succeeded, failed or cancelled.")
    citation = serializers.SerializerMethodField()
    downloads = serializers.SerializerMethodField(help_text="From each export format to its zip's address.")
    files = serializers.SerializerMethodField(help_text="Those, the vocabularies and the descriptions.")
    public_copy = PublicCopySerializer(source="copy", allow_null=True)

    class Meta:
        model = Release
        fields = [
            *("name", "status", "message", "title", "description", "publisher", "licence", "require_quality"),
            *("issued", "citation", "counts", "downloads", "files", "public_copy"),
        ]

    def get_citation(self, release: Release) -> str | None:
        return release.citation if release.succeeded else None

    def get_downloads(self, release: Release) -> dict[str, str]:
        return {file.format: self._url(release, file) for file in release.listing if file.format}

    @extend_schema_field(ReleaseFileSerializer(many=True))
    def get_files(self, release: Release) -> list[dict[str, Any]]:
        return [file._asdict() | {"url": self._url(release, file)} for file in release.listing]

    def _url(self, release: Release, file: ReleaseFile) -> str:
        address = reverse("publishing-api:release-file", args=[release.name, file.name])
        return self.context["request"].build_absolute_uri(address)


class SinceSerializer(serializers.Serializer):
    since = serializers.CharField(default="", allow_blank=True, help_text="By default, the release before.")


class ChangeFilterSerializer(SinceSerializer):
    subject = serializers.ChoiceField(SUBJECTS, default="records")
    change = serializers.ChoiceField(CHANGES, default="", allow_blank=True)
    q = serializers.CharField(default="", allow_blank=True, help_text="Parts of a name or an id.")


class ChangeCountsSerializer(serializers.Serializer):
    added = serializers.IntegerField()
    changed = serializers.IntegerField()
    removed = serializers.IntegerField()


class ChangeSummarySerializer(ChangeCountsSerializer):
    since = serializers.CharField(allow_null=True)
    concepts = ChangeCountsSerializer(help_text="The same counts for the vocabularies.")
    properties = serializers.ListField(
        child=serializers.DictField(),
        allow_null=True,
        help_text="By `kind` and `property`: the changed `records`, and the values `added` and `removed`.",
    )


class ChangedValueSerializer(serializers.Serializer):
    value = serializers.CharField()
    label = serializers.CharField(help_text="Of the concept or record that it names.")  # type: ignore[assignment]
    detail = serializers.CharField(help_text="An edge's key and values.")


class ReleaseDifferenceSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text="type, value, concept, edge or merged.")
    property = serializers.CharField(help_text="A property or a relation.")
    removed = ChangedValueSerializer(many=True)
    added = ChangedValueSerializer(many=True)


class ReleaseChangeSerializer(serializers.Serializer):
    id = serializers.CharField()
    name = serializers.CharField()
    type = serializers.CharField(help_text="For a concept, its vocabulary.")
    change = serializers.CharField(help_text="added, changed or removed.")
    differences = ReleaseDifferenceSerializer(many=True)
    merged_into = serializers.CharField(help_text="Of a removed record, the one that has its id now, if any.")


class ReleaseViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """The releases, the latest first. Only one that has not succeeded can be deleted."""

    queryset = Release.objects.select_related("copy")
    serializer_class = ReleaseSerializer
    filter_backends = ()
    lookup_field = "name"
    lookup_value_regex = "[^/]+"

    def filter_queryset(self, queryset: Any) -> Any:
        runner.recover(Release)
        runner.recover(PublicCopy)
        return queryset

    @extend_schema(request=ReleaseOrderSerializer, responses={202: ReleaseSerializer})
    def create(self, request: Request) -> Response:
        """Have a worker make a release. 409 if the name is taken, or if required quality checks fail."""
        order = validated(ReleaseOrderSerializer, request.data)
        release = actions.start(user_of(request), address=request.build_absolute_uri("/"), **order)
        return Response(self.get_serializer(release).data, status.HTTP_202_ACCEPTED)

    def perform_destroy(self, instance: Release) -> None:
        actions.delete(instance)

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    def file(self, request: Request, name: str, file: str) -> HttpResponseBase:
        """One of its `files`."""
        return file_download(actions.finished(self.get_object()), file)

    @extend_schema(parameters=[SinceSerializer], responses=ChangeSummarySerializer)
    @action(detail=True)
    def changes(self, request: Request, name: str) -> Response:
        """How many records were added, changed and removed since another release."""
        comparison = self._comparison()
        summary = comparison.counts("records") | {
            "since": comparison.since and comparison.since.name,
            "concepts": comparison.counts("concepts"),
            "properties": comparison.by_property(),
        }
        return Response(summary)

    @extend_schema(parameters=[ChangeFilterSerializer], responses=ReleaseChangeSerializer(many=True))
    @action(detail=True, url_path="changes/details")
    def details(self, request: Request, name: str) -> Response:
        """Those records or concepts, each with the values, concepts and edges that it gained and lost."""
        filters = validated(ChangeFilterSerializer, request.query_params)
        changes: Any = Changes(Comparison(self.get_object(), filters.pop("since")), **filters)
        return self.get_paginated_response(
            ReleaseChangeSerializer(self.paginate_queryset(changes), many=True).data
        )

    @extend_schema(parameters=[SinceSerializer], responses={(200, "text/csv"): OpenApiTypes.BINARY})
    @action(detail=True, url_path="changes/download", content_negotiation_class=AnyAccepted)
    def download(self, request: Request, name: str) -> HttpResponseBase:
        """All the differences, a row for each value."""
        return self._comparison().download()

    @extend_schema(request=CopyActionSerializer, responses=ReleaseSerializer)
    @action(detail=True, methods=["post"], url_path="public-copy", permission_classes=[AdminWrites])
    def public_copy(self, request: Request, name: str) -> Response:
        """Withdraw or restore the public copy, or have a worker remake it."""
        actions.change_public_copy(self.get_object(), **validated(CopyActionSerializer, request.data))
        return Response(self.get_serializer(self.get_object()).data)

    def _comparison(self) -> Comparison:
        return Comparison(self.get_object(), **validated(SinceSerializer, self.request.query_params))


router = SimpleRouter()
router.register("releases", ReleaseViewSet)
urlpatterns = [
    *router.urls,
    # With no slash at its end, so that `curl -O` saves it under the name that SHA256SUMS has.
    path(
        "releases/<str:name>/files/<str:file>",
        ReleaseViewSet.as_view({"get": "file"}, content_negotiation_class=AnyAccepted),
        name="release-file",
    ),
]
