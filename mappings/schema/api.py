from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mappings.schema.declarations import declarations
from mappings.schema.settings import SUBJECT, ProjectSettings


class ProjectSerializer(serializers.Serializer):
    name = serializers.CharField()
    base_iri = serializers.CharField()
    prefixes = serializers.DictField(child=serializers.CharField())
    types = serializers.DictField(child=serializers.DictField())
    properties = serializers.DictField(child=serializers.DictField())
    relations = serializers.DictField(child=serializers.DictField())


class ProjectView(APIView):
    @extend_schema(responses=ProjectSerializer)
    def get(self, request: Request) -> Response:
        """The project's settings and the graph's schema, as `project.yaml` declares them."""
        return Response(ProjectSettings().read([SUBJECT])[SUBJECT] | declarations())
