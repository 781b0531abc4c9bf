"""The pages of sources."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from ingest.definitions.storage import revision_of
from ingest.models import Run, Source
from ingest.runs import deletion
from ingest.runs.queue import start
from kgportal.accounts.roles import requires, user_of
from kgportal.errors import PortalError
from kgportal.models import Role
from kgportal.web.pagination import page_of
from mappings.models import Field
from mappings.resolution.usage import coverage, shown_fields
from projects.sources import edits
from projects.sources.wording import as_yaml, difference, input_of

LAST_RUNS = 5


class SettingsForm(forms.Form):
    title = forms.CharField(required=False, max_length=300, help_text="What pages call the source.")
    priority = forms.IntegerField(
        min_value=-(10**9),
        max_value=10**9,
        help_text="Where sources disagree on a single value, the highest priority wins.",
    )
    revision = forms.CharField(widget=forms.HiddenInput, required=False)


@require_safe
@requires(Role.VIEWER)
def source_list(request: HttpRequest) -> HttpResponse:
    sources = Source.objects.select_related("published").annotate(last_run=Max("runs")).order_by("name")
    page = page_of(request, sources)
    runs = Run.objects.defer("landing").in_bulk([source.last_run for source in page if source.last_run])
    fields = coverage(Field.objects.filter(mapping__in=[source.mapping_id for source in page]))
    rows = []
    for source in page:
        own = [each for field, each in fields.items() if field.mapping_id == source.mapping_id]
        rows.append(
            {
                "source": source,
                "input": input_of(source.fetch),
                "run": runs.get(source.last_run),
                "matched": sum(each["matched"] for each in own),
                "intended": sum(each["intended"] for each in own),
                "values": sum(each["values"] for each in own),
            }
        )
    drafts = user_of(request).drafts.select_related("source").defer("landing", "profile")
    return render(request, "projects/sources/list.html", {"page": page, "rows": rows, "drafts": drafts})


@require_safe
@requires(Role.VIEWER)
def overview(request: HttpRequest, name: str) -> HttpResponse:
    source = _named(name)
    fields = shown_fields(source.mapping.fields.all()).select_related("property", "table")
    covered, applied = coverage(fields), source.published and source.published.version
    return _page(
        request,
        source,
        "overview",
        fields=[(field, covered.get(field)) for field in fields],
        candidates=sum(each["candidates"] for each in covered.values()),
        matched=sum(each["matched"] for each in covered.values()),
        intended=sum(each["intended"] for each in covered.values()),
        values=sum(each["values"] for each in covered.values()),
        behind=bool(applied and applied.text != source.mapping.current().text),
        runs=source.runs.select_related("user").defer("landing")[:LAST_RUNS],
    )


@require_safe
@requires(Role.VIEWER)
def versions(request: HttpRequest, name: str, number: int | None = None) -> HttpResponse:
    source = _named(name)
    every, latest = source.mapping.versions.select_related("user"), source.mapping.current()
    shown = latest if number is None else get_object_or_404(every, number=number)
    before = every.filter(number__lt=shown.number).order_by("-number").first()
    return _page(
        request,
        source,
        "versions",
        page=page_of(request, every.defer("text").order_by("-number"), 20),
        shown=shown,
        latest=latest,
        yaml=as_yaml(shown.definition),
        changes=difference(before.definition, shown.definition) if before else [],
        restoring=difference(latest.definition, shown.definition),
        revision=revision_of(source),
    )


@require_POST
@requires(Role.CURATOR)
def restore(request: HttpRequest, name: str, number: int) -> HttpResponse:
    source = _named(name)
    version = get_object_or_404(source.mapping.versions, number=number)
    edits.restore(user_of(request), source, version, request.POST.get("revision", ""))
    messages.success(request, f"The mapping is as in version {number} again. Run the source to apply it.")
    return redirect("projects:source-versions", name)


@requires(Role.CURATOR)
def settings(request: HttpRequest, name: str) -> HttpResponse:
    source = _named(name)
    initial = {"title": source.title, "priority": source.priority, "revision": revision_of(source)}
    form = SettingsForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        changes = dict(form.cleaned_data)
        revision = changes.pop("revision")
        edits.change(user_of(request), source, changes, revision)
        messages.success(request, "The settings are saved.")
        return redirect(source)
    return _page(request, source, "settings", form=form, run_count=source.runs.count())


@require_POST
@requires(Role.CURATOR)
def switch(request: HttpRequest, name: str) -> HttpResponse:
    source = edits.change(user_of(request), _named(name), {"enabled": request.POST.get("enabled") == "1"})
    messages.success(request, f"{source} is {'enabled' if source.enabled else 'disabled'}.")
    return redirect(source)


@require_POST
@requires(Role.CURATOR)
def upload(request: HttpRequest, name: str) -> HttpResponse:
    source = edits.upload(user_of(request), _named(name), request.FILES.getlist("files"))
    if "run" in request.POST:
        return redirect(start(user_of(request), source))
    messages.success(request, f"The next run reads {input_of(source.fetch).place}.")
    return redirect(source)


@require_POST
@requires(Role.CURATOR)
def delete(request: HttpRequest, name: str) -> HttpResponse:
    source = _named(name)
    if request.POST.get("name", "").strip() != source.name:
        raise PortalError(f"Nothing was deleted. To delete the source, type its name: {source.name}")
    deletion.delete_source(user_of(request), source)
    messages.success(request, f"{source} is deleted.")
    return redirect("projects:sources")


def _named(name: str) -> Source:
    return get_object_or_404(Source.objects.select_related("mapping", "published"), name=name)


def _page(request: HttpRequest, source: Source, tab: str, **context: Any) -> HttpResponse:
    context |= {"source": source, "tab": tab, "input": input_of(source.fetch)}
    return render(request, f"projects/sources/{tab}.html", context)
