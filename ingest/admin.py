"""Sources and runs in Django admin, to act on many at once. They are edited on their own pages."""

from collections.abc import Callable, Iterable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from ingest.models import Run, Source
from ingest.runs import queue
from kgportal.accounts.roles import user_of
from kgportal.admin import ReadOnlyAdmin
from kgportal.errors import PortalError
from kgportal.models import User
from projects.sources import edits


class ActionsOnly(ReadOnlyAdmin):
    def view_on_site(self, obj: Any) -> str:
        return obj.get_absolute_url()

    def apply(self, request: HttpRequest, items: Iterable[Any], act: Callable[[User, Any], object]) -> None:
        done = 0
        for item in items:
            try:
                act(user_of(request), item)
                done += 1
            except PortalError as error:
                messages.error(request, str(error))
        if done:
            messages.success(request, f"Done for {done} of them.")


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


@admin.register(Run)
class RunAdmin(ActionsOnly):
    list_display = ["id", "dataset", "status", "created", "records", "rejected", "new_candidates"]
    fields = ["dataset", "status", "error", "created", "finished", "worker", "attempt", "heartbeat"]
    list_filter = ["status", "dataset"]
    list_select_related = ["dataset"]
    actions = ["cancel"]

    @admin.action(description="Cancel")
    def cancel(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        self.apply(request, runs, queue.cancel)
