"""Sources in Django admin, to act on many at once. They are edited on their own pages."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from ingest.admin import ActionsOnly
from ingest.models import Source
from ingest.runs import queue
from projects.sources import edits


@admin.register(Source)
class SourceAdmin(ActionsOnly):
    fields = ("name", "title", "enabled", "schedule", "priority", "published")
    list_display = fields
    list_filter = ["enabled"]
    search_fields = ["name", "title"]
    actions = ["run", "enable", "disable"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Source]:
        return Source.objects.select_related("published").defer("published__landing")

    @admin.action(description="Run")
    def run(self, request: HttpRequest, sources: QuerySet[Source]) -> None:
        self.apply(request, sources, queue.start)

    @admin.action(description="Enable")
    def enable(self, request: HttpRequest, sources: QuerySet[Source]) -> None:
        self.apply(request, sources, lambda user, source: edits.change(user, source, {"enabled": True}))

    @admin.action(description="Disable")
    def disable(self, request: HttpRequest, sources: QuerySet[Source]) -> None:
        self.apply(request, sources, lambda user, source: edits.change(user, source, {"enabled": False}))
