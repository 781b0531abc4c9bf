"""Runs in Django admin, to cancel many at once."""

from collections.abc import Callable, Iterable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from ingest.models import Run
from ingest.runs import queue
from kgportal.accounts.roles import user_of
from kgportal.admin import ReadOnlyAdmin
from kgportal.errors import PortalError
from kgportal.models import User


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
