"""The pipeline's steps, and its runs."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.views import APIView

from ingest.models import Source
from kgportal.accounts.roles import user_of
from kgportal.api.validation import validated
from kgportal.models.jobs import JobStatus
from projects.models.pipeline import PipelineRun, Step
from projects.pipeline import runs as pipeline_runs
from projects.pipeline.plan import PipelinePlan, Selection
from projects.pipeline.states import current_states


class NamesField(serializers.ListField):
    """A list or, as the command takes it, one text with commas."""

    child = serializers.CharField()

    def to_internal_value(self, data: Any) -> list[str]:
        return super().to_internal_value(data.split(",") if isinstance(data, str) else data)


class SelectionSerializer(serializers.Serializer):
    nodes = NamesField(default=list, help_text="Only these steps.")
    from_nodes = NamesField(default=list, help_text="These steps and all that depend on them.")
    to_nodes = NamesField(default=list, help_text="These steps and all that they need.")
    namespace = NamesField(default=list, help_text="The steps of these layers, sources or formats.")
    force = serializers.BooleanField(default=False, help_text="Run unchanged steps too.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # A misspelt selector would otherwise run everything.
        if unknown := sorted(set(self.initial_data) - set(self.fields)):
            raise serializers.ValidationError(dict.fromkeys(unknown, f"Use only {', '.join(self.fields)}."))
        return attrs


class PlannedStepSerializer(serializers.Serializer):
    name = serializers.CharField()
    needs = serializers.ListField(child=serializers.CharField())
    status = serializers.CharField(help_text="As it last ended; or `not run`, `outdated` or `disabled`.")
    message = serializers.CharField()
    time = serializers.DateTimeField(allow_null=True)


class PipelineSerializer(serializers.Serializer):
    steps = PlannedStepSerializer(many=True)


class PipelineStepSerializer(serializers.ModelSerializer):
    status = serializers.CharField(help_text=f"One of {', '.join(JobStatus.values)}.")
    message = serializers.CharField(source="report")

    class Meta:
        model = Step
        fields = ["name", "needs", "status", "message", "started", "finished", "run", "export"]


class PipelineRunSerializer(serializers.ModelSerializer):
    status = serializers.CharField(help_text="queued, running, succeeded, failed or cancelled.")
    steps = PipelineStepSerializer(many=True)

    class Meta:
        model = PipelineRun
        fields = ["id", "status", "created", "selection", "force", "steps"]


class PipelineView(APIView):
    @extend_schema(responses=PipelineSerializer)
    def get(self, request: Request) -> Response:
        """Every step, after those that it needs, with its state."""
        pipeline_runs.recover()
        plan = PipelinePlan.of(Source.objects.all())
        states = current_states(plan)
        steps = [
            {"name": name, "needs": each.needs, **states[name]._asdict()} for name, each in plan.steps.items()
        ]
        return Response(PipelineSerializer({"steps": steps}).data)


class PipelineRunViewSet(viewsets.ReadOnlyModelViewSet):
    """The latest runs of the pipeline."""

    queryset = PipelineRun.objects.prefetch_related("steps")
    serializer_class = PipelineRunSerializer
    lookup_value_regex = r"\d{1,18}"

    def filter_queryset(self, queryset: Any) -> Any:
        pipeline_runs.recover()
        return queryset

    @extend_schema(request=SelectionSerializer, responses={202: PipelineRunSerializer})
    def create(self, request: Request) -> Response:
        """Have the workers run the selected steps. With no selection, all."""
        body = validated(SelectionSerializer, request.data)
        selection = Selection(*(body[key] for key in Selection._fields))
        run = pipeline_runs.start(user_of(request), selection, force=body["force"])
        return Response(PipelineRunSerializer(run).data, status.HTTP_202_ACCEPTED)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Stop the steps that have not ended. 409 if all have."""
        pipeline_runs.cancel(user_of(request), self.get_object())
        return Response(PipelineRunSerializer(self.get_object()).data)


router = SimpleRouter()
router.register("pipeline/runs", PipelineRunViewSet)
urlpatterns = [path("pipeline/", PipelineView.as_view(), name="pipeline"), *router.urls]
