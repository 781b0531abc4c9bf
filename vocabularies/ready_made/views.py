from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from kgportal.accounts.roles import requires
from kgportal.models import Role
from vocabularies.ready_made.actions import add_ready_made


@require_POST
@requires(Role.ADMIN)
def add(request: HttpRequest) -> HttpResponse:
    vocabulary, report = add_ready_made(request.POST.get("name", ""))
    messages.success(request, f"Added {vocabulary}, with {report.added:,} concepts.")
    return redirect("/" if request.POST.get("then") == "dashboard" else "vocabularies:list")
