from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from exchange.exports import stored_exports
from exchange.exports.state import outline_digest
from exchange.models.exports import FORMATS, Export
from ingest.models import Source
from kgportal.accounts.roles import has_role, requires, user_of
from kgportal.jobs import runner
from kgportal.models import Role


@require_safe
@requires(Role.VIEWER)
def exports(request: HttpRequest) -> HttpResponse:
    runner.recover(Export)
    kept = list(Export.objects.select_related("user"))
    outline = outline_digest()
    context = {
        "exports": kept,
        "active": any(export.active for export in kept),
        "outdated": [each for each in kept if each.file and not each.state.startswith(outline)],
        "formats": FORMATS,
        "kept": stored_exports.KEPT,
        "empty": not Source.objects.exclude(published=None).exists(),
        "may_export": has_role(request.user, Role.CURATOR),
    }
    return render(request, "exchange/exports/list.html", context)


@require_POST
@requires(Role.CURATOR)
def start(request: HttpRequest) -> HttpResponse:
    format, candidates = request.POST.get("format", ""), "without_candidates" not in request.POST
    export = stored_exports.start(user_of(request), format, candidates=candidates)
    messages.success(request, f"Your {export.title} export is on its way.")
    return redirect("exchange:exports")


@require_safe
@requires(Role.VIEWER)
def download(request: HttpRequest, pk: int) -> HttpResponseBase:
    return stored_exports.zip_download(get_object_or_404(Export, pk=pk))


@require_POST
@requires(Role.CURATOR)
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    export = get_object_or_404(Export, pk=pk)
    stored_exports.delete(export)
    messages.success(request, f"{export} is deleted.")
    return redirect("exchange:exports")
