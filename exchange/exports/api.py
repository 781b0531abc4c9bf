"""Building exports, and downloading them."""

from typing import Any

from django.http import HttpResponseBase
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from exchange.exports import stored_exports
from exchange.models.exports import FORMATS, Export
from kgportal.accounts.roles import user_of
from kgportal.api.negotiation import AnyAccepted
from kgportal.api.validation import validated
from kgportal.jobs import runner


class ExportOrderSerializer(serializers.Serializer):
    format = serializers.CharField(help_text=f"One of {', '.join(FORMATS)}.")
    candidates = serializers.BooleanField(default=True, help_text="Whether to include undecided candidates.")


class ExportSerializer(serializers.ModelSerializer):
    status = serializers.CharField(help_text="queued, running, succeeded, failed or cancelled.")
    download = serializers.SerializerMethodField(help_text="The zip file's address, once it has succeeded.")

    class Meta:
        model = Export
        fields = [
            *("id", "format", "candidates", "status", "message"),
            *("created", "finished", "size", "download", "manifest"),
        ]

    def get_download(self, export: Export) -> str | None:
        path = reverse("exchange-api:export-download", args=[export.pk])
        return self.context["request"].build_absolute_uri(path) if export.file else None


class ExportViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """The exports that the portal keeps, the latest first."""

    queryset = Export.objects.all()
    serializer_class = ExportSerializer
    filterset_fields = ["format", "candidates"]
    lookup_value_regex = r"\d{1,18}"

    def filter_queryset(self, queryset: Any) -> Any:
        runner.recover(Export)
        return super().filter_queryset(queryset)

    @extend_schema(request=ExportOrderSerializer, responses={202: ExportSerializer})
    def create(self, request: Request) -> Response:
        """Have a worker build an export."""
        order = validated(ExportOrderSerializer, request.data)
        export = stored_exports.start(user_of(request), **order)
        return Response(self.get_serializer(export).data, status.HTTP_202_ACCEPTED)

    def perform_destroy(self, instance: Export) -> None:
        stored_exports.delete(instance)

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    @action(detail=True, content_negotiation_class=AnyAccepted)
    def download(self, request: Request, pk: str) -> HttpResponseBase:
        """Its files and `manifest.json`, zipped. 409 unless it has succeeded."""
        return stored_exports.zip_download(self.get_object())


router = SimpleRouter()
router.register("exports", ExportViewSet)
urlpatterns = router.urls
