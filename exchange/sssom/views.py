"""Mappings in and out. What comes in is summarised first, and applies only as summarised."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from exchange.sssom.alignments import alignment_download
from exchange.sssom.imports import MappingFile, import_mappings, preview
from exchange.sssom.plans import KEYWORDS, Skipped
from exchange.sssom.reader import SUBJECTS
from exchange.sssom.writer import sssom_download
from kgportal.accounts.roles import check_role, requires, user_of
from kgportal.errors import ConflictError, PortalError
from kgportal.models import Role
from kgportal.web.downloads import csv_download
from kgportal.web.forms import EncodingField
from mappings.history.display import shown
from mappings.history.messages import announce
from mappings.models import Property, Table
from mappings.tables import drafts
from vocabularies.models import Vocabulary

_MOST_SHOWN = 200


def _tables() -> list[tuple[str, str]]:
    properties = Property.objects.filter(kind=Property.Kind.CONCEPT).values_list("name", flat=True)
    names = {*Table.objects.values_list("name", flat=True), *(f"@{name}" for name in properties)}
    return [(name, name) for name in sorted(names)]


class OptionsForm(forms.Form):
    table = forms.ChoiceField(
        choices=_tables,
        initial=KEYWORDS,
        help_text="For rows that name none. Those in @keyword decide candidates, in every source.",
    )
    subjects = forms.ChoiceField(
        label="How your sources write a subject",
        choices=SUBJECTS,
        help_text="For SSSOM from another tool, where a subject has both an id and a label.",
    )
    encoding = EncodingField()


class UploadForm(OptionsForm):
    file = forms.FileField(
        help_text="SSSOM/TSV, or a sheet (CSV, XLSX, ODS) headed Keyword to map, Map to and Comment."
    )
    metadata = forms.FileField(
        required=False, help_text="Only for SSSOM that has its curie_map in a separate .sssom.yml file."
    )
    field_order = ["file", "metadata"]


class DraftForm(OptionsForm):
    draft = forms.CharField()
    metadata_draft = forms.CharField(required=False)
    name = forms.CharField()
    seen = forms.CharField()
    note = forms.CharField(required=False)


@require_http_methods(["GET", "HEAD", "POST"])
@requires(Role.VIEWER)
def exchange(request: HttpRequest) -> HttpResponse:
    form = UploadForm()
    if request.method == "POST":
        check_role(request.user, Role.CURATOR)
        form = UploadForm(request.POST, request.FILES)
    if form.is_valid():
        given = form.cleaned_data
        file, metadata = given["file"], given["metadata"].read() if given["metadata"] else b""
        upload = MappingFile(
            file.name, file.read(), given["table"], given["subjects"], metadata, given["encoding"]
        )
        try:
            return _summary(request, upload)
        except PortalError as error:
            form.add_error("file", str(error))
    return render(request, "exchange/sssom/exchange.html", {"form": form})


@require_safe
@requires(Role.VIEWER)
def export(request: HttpRequest) -> HttpResponseBase:
    return sssom_download()


@require_safe
@requires(Role.VIEWER)
def alignment(request: HttpRequest, code: str, to: str) -> HttpResponseBase:
    return alignment_download(
        get_object_or_404(Vocabulary, code=code), get_object_or_404(Vocabulary, code=to)
    )


@require_POST
@requires(Role.CURATOR)
def apply(request: HttpRequest) -> HttpResponse:
    upload, given = _draft(request)
    try:
        _, decision = import_mappings(user_of(request), upload, note=given["note"], seen=given["seen"])
    except ConflictError as error:
        return _summary(request, upload, given["draft"], error)
    for draft in filter(None, (given["draft"], given["metadata_draft"])):
        drafts.discard(draft)
    announce(request, decision)
    return redirect(decision or "sssom:exchange")


@require_POST
@requires(Role.CURATOR)
def skipped(request: HttpRequest) -> HttpResponseBase:
    return csv_download("rows-not-applied.csv", Skipped._fields, preview(_draft(request)[0]).skipped)


def _draft(request: HttpRequest) -> tuple[MappingFile, dict[str, Any]]:
    if not (form := DraftForm(request.POST)).is_valid():
        raise PortalError("This summary is out of date. Give the file again.")
    given = form.cleaned_data
    data, metadata = (
        drafts.read(given[name]) if given[name] else b"" for name in ("draft", "metadata_draft")
    )
    return MappingFile(
        given["name"], data, given["table"], given["subjects"], metadata, given["encoding"]
    ), given


def _summary(
    request: HttpRequest, upload: MappingFile, draft: str = "", conflict: ConflictError | None = None
) -> HttpResponse:
    plan = preview(upload)
    # What would be lost comes first.
    changes = sorted(plan.changes, key=lambda change: (change.after is not None, change.before is None))
    context = {
        "upload": upload,
        "draft": draft or drafts.keep(upload.data),
        "metadata_draft": drafts.keep(upload.metadata) if upload.metadata else "",
        "conflict": conflict,
        "plan": plan,
        "changes": shown(changes[:_MOST_SHOWN]),
        "skipped": plan.skipped[:_MOST_SHOWN],
    }
    return render(request, "exchange/sssom/summary.html", context, status=409 if conflict else 200)
