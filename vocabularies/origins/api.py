from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.views import APIView

from kgportal.api.permissions import AdminWrites
from kgportal.api.validation import EncodingField, validated
from vocabularies.models import Origin
from vocabularies.origins import following
from vocabularies.skosmos.download import list_vocabularies


class SkosmosServerSerializer(serializers.Serializer):
    url = serializers.CharField(max_length=500, help_text="The server's start page or its API.")


class RemoteVocabularySerializer(serializers.Serializer):
    id = serializers.CharField()
    title = serializers.CharField()


class OriginScheduleSerializer(serializers.Serializer):
    refresh = serializers.ChoiceField(Origin.Refresh.choices)


class NewOriginSerializer(serializers.Serializer):
    url = serializers.CharField(max_length=500, help_text="Of a file or, with `id`, of a Skosmos server.")
    id = serializers.CharField(
        source="remote_id", required=False, max_length=200, help_text="The vocabulary's id there."
    )
    encoding = EncodingField()
    code = serializers.CharField(required=False, help_text="Its code here. By default, its id or file name.")
    refresh = serializers.ChoiceField(Origin.Refresh.choices, default=Origin.Refresh.NEVER)


class OriginSerializer(serializers.ModelSerializer):
    id = serializers.CharField(source="remote_id")
    state = serializers.CharField(help_text="`queued`, `running` or `idle`.")
    progress = serializers.CharField()
    error = serializers.CharField()
    checked_at = serializers.DateTimeField(source="finished", allow_null=True)
    next_check = serializers.DateTimeField(allow_null=True)

    class Meta:
        model = Origin
        fields = ["code", "url", "id", "refresh", "state", "progress", "error", "checked_at", "next_check"]


class RemoteVocabulariesView(APIView):
    permission_classes = [AdminWrites]

    @extend_schema(request=SkosmosServerSerializer, responses=RemoteVocabularySerializer(many=True))
    def post(self, request: Request) -> Response:
        """Ask a Skosmos server for its vocabularies."""
        asked = validated(SkosmosServerSerializer, request.data)
        titles = list_vocabularies(asked["url"])
        return Response([{"id": id, "title": title} for id, title in titles.items()])


class OriginViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """The files and Skosmos servers that vocabularies come from. Deleting one leaves its vocabulary."""

    queryset = Origin.objects.all()
    serializer_class = OriginSerializer
    permission_classes = [AdminWrites]
    lookup_field = "code"
    lookup_value_regex = "[^/]+"

    @extend_schema(request=NewOriginSerializer, responses={202: OriginSerializer})
    def create(self, request: Request) -> Response:
        """Start an import. If a vocabulary has that code, what arrives waits as its new version."""
        asked = validated(NewOriginSerializer, request.data)
        return Response(OriginSerializer(following.follow(**asked)).data, status.HTTP_202_ACCEPTED)

    @extend_schema(request=OriginScheduleSerializer)
    def partial_update(self, request: Request, code: str) -> Response:
        """Change how often the server is checked."""
        asked = validated(OriginScheduleSerializer, request.data)
        following.set_refresh(self.get_object(), asked["refresh"])
        return self.retrieve(request)

    @extend_schema(request=None, responses={202: OriginSerializer})
    @action(detail=True, methods=["post"])
    def check(self, request: Request, code: str) -> Response:
        """Look for a new version now."""
        origin = following.request_check(self.get_object())
        return Response(OriginSerializer(origin).data, status.HTTP_202_ACCEPTED)


router = SimpleRouter()
router.register("origins", OriginViewSet)
urlpatterns = [path("list/", RemoteVocabulariesView.as_view()), *router.urls]
