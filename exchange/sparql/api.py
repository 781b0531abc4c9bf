from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from exchange.triplestore import lag


class IndexLagSerializer(serializers.Serializer):
    state = serializers.CharField(help_text="`current`, `behind`, `building`, `failing` or `down`.")
    seconds = serializers.IntegerField(help_text="The age of the oldest change that it lacks.")
    error = serializers.CharField()


class IndexStatus(APIView):
    @extend_schema(responses=IndexLagSerializer)
    def get(self, request: Request) -> Response:
        """Whether /sparql shows the portal as it is now."""
        return Response(lag.measure()._asdict())


urlpatterns = [path("sparql/status/", IndexStatus.as_view(), name="sparql-status")]
