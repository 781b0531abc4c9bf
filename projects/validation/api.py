from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kgportal.api.validation import validated
from projects.validation.project import validate_project
from projects.validation.report import ROWS_TRIED


class ValidationRequestSerializer(serializers.Serializer):
    sources = serializers.ListField(child=serializers.CharField(), default=list, help_text="Default: all.")


class ValidationProblemSerializer(serializers.Serializer):
    file = serializers.CharField()
    line = serializers.IntegerField(allow_null=True)
    path = serializers.ListField(child=serializers.JSONField(), help_text="Keys, and places in lists from 0.")
    message = serializers.CharField()


class ValidationReportSerializer(serializers.Serializer):
    valid = serializers.BooleanField()
    records = serializers.IntegerField(help_text="How many rows were tried.")
    errors = ValidationProblemSerializer(many=True)  # type: ignore[assignment]
    warnings = ValidationProblemSerializer(many=True)


class ValidationView(APIView):
    @extend_schema(request=ValidationRequestSerializer, responses=ValidationReportSerializer)
    def post(self, request: Request) -> Response:
        """Check sources on their first 10,000 rows. A remote one is tried on what it last fetched."""
        asked = validated(ValidationRequestSerializer, request.data)
        report = validate_project(asked["sources"], download=False, limit=ROWS_TRIED)
        return Response(ValidationReportSerializer(vars(report) | {"valid": not report.errors}).data)


urlpatterns = [path("validation/", ValidationView.as_view(), name="validation")]
