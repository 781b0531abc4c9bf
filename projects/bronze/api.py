from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ingest.models import Run
from kgportal.api.negotiation import AnyAccepted
from kgportal.errors import PortalError
from projects.bronze.tables import FORMATS, ask_for, bronze_download


class CleanedTableView(APIView):
    content_negotiation_class = AnyAccepted

    @extend_schema(
        parameters=[OpenApiParameter("format", enum=FORMATS, default="parquet")],
        responses={(200, "application/octet-stream"): OpenApiTypes.BINARY, 202: None},
    )
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """A run's cleaned table. 202 while a worker makes it: ask again."""
        if (format := request.query_params.get("format", "parquet")) not in FORMATS:
            raise PortalError(f"The format is {' or '.join(FORMATS)}.")
        table = ask_for(get_object_or_404(Run, pk=pk))
        if table.error:
            raise PortalError(table.error)
        if table.file:
            return bronze_download(table, format)
        return Response(status=202, headers={"Retry-After": "2"})


urlpatterns = [path("runs/<int:pk>/bronze/", CleanedTableView.as_view(), name="run-cleaned-table")]
