from typing import Any

from django.contrib import messages
from django.db.models import Count, Q
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from exchange.exports.state import last_change
from exchange.marketplace.client import targets, transfers
from exchange.marketplace.forms import PushForm, TargetForm, VocabularyImportForm
from exchange.models.marketplace import LineOutcome, Target, Transfer
from ingest.graph.links import record_url
from ingest.models import Source
from kgportal.accounts.roles import requires, user_of
from kgportal.jobs import runner
from kgportal.models import Role
from kgportal.web.forms import errors_shown_on
from kgportal.web.pagination import page_of


@require_safe
@requires(Role.VIEWER)
def target_list(request: HttpRequest) -> HttpResponse:
    runner.recover(Transfer)
    delivered = Count("deliveries", filter=Q(deliveries__persistent_id__gt=""))
    latest = {each.target_id: each for each in Transfer.objects.order_by("id")}
    rows = [(each, latest.get(each.pk)) for each in Target.objects.annotate(items=delivered).order_by("name")]
    context = {"targets": rows, "own_address": request.build_absolute_uri("/").rstrip("/")}
    return render(request, "exchange/marketplace/targets.html", context)


@requires(Role.ADMIN)
def edit_target(request: HttpRequest, name: str | None = None) -> HttpResponse:
    target = get_object_or_404(Target, name=name) if name else None
    form = TargetForm(request.POST if request.method == "POST" else None, target=target)
    if form.is_valid():
        with errors_shown_on(form):
            if target:
                return redirect(targets.change_target(user_of(request), target, **form.cleaned_data))
            return redirect(targets.add_target(user_of(request), **form.cleaned_data))
    return render(request, "exchange/marketplace/target_form.html", {"form": form, "target": target})


@require_POST
@requires(Role.ADMIN)
def delete_target(request: HttpRequest, name: str) -> HttpResponse:
    targets.delete_target(user_of(request), get_object_or_404(Target, name=name))
    messages.success(request, f"Removed {name}. What was pushed stays there.")
    return redirect("marketplace:targets")


@require_safe
@requires(Role.VIEWER)
def target_page(request: HttpRequest, name: str) -> HttpResponse:
    return _target_page(request, get_object_or_404(Target, name=name))


@require_POST
@requires(Role.CURATOR)
def dry_run(request: HttpRequest, name: str) -> HttpResponse:
    return _start(request, name, transfers.start_dry_run, push_form=PushForm(request.POST))


@require_POST
@requires(Role.ADMIN)
def start_import(request: HttpRequest, name: str) -> HttpResponse:
    return _start(request, name, transfers.start_import, import_form=VocabularyImportForm(request.POST))


def _start(request: HttpRequest, name: str, start: Any, **posted: Form) -> HttpResponse:
    target, [form] = get_object_or_404(Target, name=name), posted.values()
    if form.is_valid():
        with errors_shown_on(form):
            return redirect(start(user_of(request), target, **form.cleaned_data))
    return _target_page(request, target, **posted)


def _target_page(request: HttpRequest, target: Target, **posted: Form) -> HttpResponse:
    runner.recover(Transfer)
    past = list(target.transfers.select_related("user"))
    last = next((vars(each) for each in past if each.source), {})
    context = {
        "target": target,
        "transfers": past,
        "active": any(each.active for each in past),
        "has_records": Source.objects.exclude(published=None).exists(),
        "push_form": PushForm(
            initial={name: last.get(name) for name in ("source", "category", "description")}
        ),
        "import_form": VocabularyImportForm(),
    }
    return render(request, "exchange/marketplace/target.html", context | posted)


@require_safe
@requires(Role.VIEWER)
def transfer_page(request: HttpRequest, pk: int) -> HttpResponse:
    runner.recover(Transfer)
    transfer = get_object_or_404(Transfer.objects.select_related("target", "user"), pk=pk)
    chosen = request.GET.get("outcome", "")
    page = page_of(request, transfer.lines.filter(outcome=chosen) if chosen else transfer.lines.all())
    changed = last_change()
    context = {
        "transfer": transfer,
        "counts": [(each, transfer.counts[each]) for each in LineOutcome if each in transfer.counts],
        "chosen": chosen,
        "page": page,
        "lines": [(line, line.node and record_url(line.node)) for line in page],
        "dry": transfer.action == Transfer.Action.DRY_RUN,
        "outdated": changed and transfer.started and changed > transfer.started,
    }
    return render(request, "exchange/marketplace/transfer.html", context)


@require_POST
@requires(Role.CURATOR)
def push(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(transfers.start_push(user_of(request), get_object_or_404(Transfer, pk=pk)))


@require_POST
@requires(Role.CURATOR)
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    transfer = get_object_or_404(Transfer, pk=pk)
    transfers.cancel(transfer)
    return redirect(transfer)
