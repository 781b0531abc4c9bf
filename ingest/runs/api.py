"""Starting runs, following them, and reading what they logged."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from ingest.models import LogEntry, Note, Run, Source
from ingest.runs import publication, queue, replays
from ingest.runs.candidate_log import log_download
from ingest.runs.report import report_download
from ingest.runs.summary import FIELDS
from kgportal.accounts.roles import user_of
from kgportal.api.negotiation import AnyAccepted
from kgportal.api.validation import validated

CSV = {(200, "text/csv"): OpenApiTypes.STR}


class FieldCoverageSerializer(serializers.Serializer):
    field = serializers.CharField()
    property = serializers.CharField()
    values = serializers.IntegerField(help_text="A value counts once for each row that holds it.")
    matched = serializers.IntegerField()
    intended = serializers.IntegerField(
        required=False, help_text="Of those matched, the ones in a vocabulary of the property."
    )
    candidates = serializers.IntegerField(required=False)
    ignored = serializers.IntegerField(required=False)
    waiting = serializers.IntegerField(required=False)
    distinct = serializers.IntegerField(required=False)
    distinct_matched = serializers.IntegerField(required=False)


class RunColumnSerializer(serializers.Serializer):
    name = serializers.CharField()
    filled = serializers.IntegerField(
        allow_null=True, help_text="Rows that have a value in it. Null if it was not read."
    )
    mapped = serializers.BooleanField()
    change = serializers.CharField(help_text="`appeared` or `vanished` since the run before, or empty.")


class RunSerializer(serializers.ModelSerializer):
    source = serializers.CharField(source="dataset.name")  # type: ignore[assignment]
    status = serializers.CharField(help_text=", ".join(Run.Status.values))
    user = serializers.CharField(source="user.username", allow_null=True)
    coverage = serializers.SerializerMethodField()
    columns = RunColumnSerializer(many=True)
    log = serializers.SerializerMethodField(help_text="The address of the candidate log, as CSV.")

    class Meta:
        model = Run
        fields = [
            *("source", *FIELDS, "log", "doing", "user", "scheduled", "created", "started", "finished"),
            *("replay_of", "same_as", "confirmed_by", "rolled_back", "rolled_back_by"),
        ]

    @extend_schema_field(FieldCoverageSerializer(many=True))
    def get_coverage(self, run: Run) -> Any:
        return run.coverage

    def get_log(self, run: Run) -> str:
        address, request = reverse("ingest-api:run-log", args=[run.pk]), self.context.get("request")
        return request.build_absolute_uri(address) if request else address


class LogEntrySerializer(serializers.ModelSerializer):
    record = serializers.CharField(source="place", help_text="The file and row of the first occurrence.")
    field = serializers.CharField(source="field.name")
    property = serializers.CharField(source="field.property.name")

    class Meta:
        model = LogEntry
        fields = ["run", "record", "field", "property", "value", "vocabulary", "concept", "occurrences"]


class RunNoteSerializer(serializers.ModelSerializer):
    kind = serializers.CharField(help_text=", ".join(Note.Kind.values))

    class Meta:
        model = Note
        fields = ["kind", "file", "row", "field", "value", "reason"]


class LandedFileSerializer(serializers.Serializer):
    name = serializers.CharField()
    checksum = serializers.CharField(help_text="BLAKE2b-128.")
    size = serializers.IntegerField()


class ReplaySerializer(serializers.Serializer):
    original_mapping = serializers.BooleanField(
        default=False, help_text="Map as the run did, rather than as the source does now."
    )


class RunFilter(filters.FilterSet):
    source = filters.CharFilter("dataset__name")
    status = filters.ChoiceFilter(choices=Run.Status.choices)


class MentionFilter(filters.FilterSet):
    q = filters.CharFilter(method="by_text", help_text="Text that it mentions.")

    def by_text(self, rows: Any, name: str, text: str) -> Any:
        return rows.mentioning(text)


class LogFilter(MentionFilter):
    field = filters.CharFilter("field__name")


class RunNoteFilter(MentionFilter):
    kind = filters.ChoiceFilter(choices=Note.Kind.choices)


def accepted(run: Run, request: Request) -> Response:
    location = request.build_absolute_uri(reverse("ingest-api:run-detail", args=[run.pk]))
    return Response(
        RunSerializer(run, context={"request": request}).data, 202, headers={"Location": location}
    )


class RunViewSet(viewsets.ReadOnlyModelViewSet):
    """Runs, the latest first."""

    queryset = Run.objects.select_related("dataset", "user").defer("landing")
    serializer_class = RunSerializer
    filterset_class = RunFilter
    content_negotiation_class = AnyAccepted
    lookup_value_regex = r"\d{1,18}"

    def _after(self, act: Any) -> Response:
        run = self.get_object()
        act(user_of(self.request), run)
        return Response(self.get_serializer(run).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Stop a run that waits, runs or is held. 409 if it has ended."""
        return self._after(queue.cancel)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def confirm(self, request: Request, pk: str) -> Response:
        """Publish a held run. 409 if it is not held."""
        return self._after(publication.confirm)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="roll-back")
    def roll_back(self, request: Request, pk: str) -> Response:
        """Show the source as it was before this run, which takes back its later runs too."""
        return self._after(publication.roll_back)

    @extend_schema(request=ReplaySerializer, responses={202: RunSerializer})
    @action(detail=True, methods=["post"])
    def replay(self, request: Request, pk: str) -> Response:
        """Start a new run on this one's landing files, without fetching."""
        body = validated(ReplaySerializer, request.data)
        return accepted(replays.replay(user_of(request), self.get_object(), **body), request)

    @extend_schema(responses=CSV)
    @action(detail=True)
    def log(self, request: Request, pk: str) -> HttpResponseBase:
        """The candidate log as CSV."""
        run = self.get_object()
        return log_download(run, run.log.all(), for_spreadsheets=False)

    @extend_schema(responses=CSV)
    @action(detail=True)
    def report(self, request: Request, pk: str) -> HttpResponseBase:
        """The faults in the data by file and row, for its provider."""
        return report_download(self.get_object())

    @extend_schema(responses=LandedFileSerializer(many=True), filters=False)
    @action(detail=True)
    def files(self, request: Request, pk: str) -> Response:
        """The files that it read."""
        fetched = self.get_object().fetched
        page = self.paginate_queryset(fetched.files if fetched else [])
        return self.get_paginated_response(LandedFileSerializer(page, many=True).data)


class RunLog(generics.ListAPIView):
    """A run's candidate log."""

    queryset = LogEntry.objects.none()
    serializer_class = LogEntrySerializer
    filterset_class = LogFilter

    def get_queryset(self) -> QuerySet[LogEntry]:
        return get_object_or_404(Run, pk=self.kwargs["pk"]).log.select_related("field__property")


class RunNotes(generics.ListAPIView):
    """What a run rejected, dropped, skipped or warns of, with the place and the reason."""

    queryset = Note.objects.none()
    serializer_class = RunNoteSerializer
    filterset_class = RunNoteFilter

    def get_queryset(self) -> QuerySet[Note]:
        return Note.objects.of(get_object_or_404(Run, pk=self.kwargs["pk"]))


class SourceRuns(generics.ListAPIView):
    """A source's runs, the latest first."""

    queryset = Run.objects.none()
    serializer_class = RunSerializer

    def get_queryset(self) -> QuerySet[Run]:
        return RunViewSet.queryset.filter(dataset=get_object_or_404(Source.objects, name=self.kwargs["name"]))

    @extend_schema(request=None, responses={202: RunSerializer})
    def post(self, request: Request, name: str) -> Response:
        """Start a run. If one is waiting to start already, that is the answer."""
        return accepted(queue.start(user_of(request), get_object_or_404(Source.objects, name=name)), request)


router = SimpleRouter()
router.register("runs", RunViewSet)
urlpatterns = [
    path("sources/<str:name>/runs/", SourceRuns.as_view(), name="source-runs"),
    path("runs/<int:pk>/candidates/", RunLog.as_view(), name="run-candidates"),
    path("runs/<int:pk>/notes/", RunNotes.as_view(), name="run-notes"),
    *router.urls,
]
