"""Importing and exporting a table. An import is shown as a summary, and applies only if that still holds."""

from itertools import islice
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from kgportal.accounts.roles import requires, user_of
from kgportal.errors import ConflictError, PortalError
from kgportal.models import Role
from kgportal.web.forms import EncodingField
from mappings.history.display import shown
from mappings.history.messages import announce
from mappings.models import Table
from mappings.tables import drafts
from mappings.tables.downloads import table_download
from mappings.tables.edits import difference, import_entries
from mappings.tables.files import read_table_file, vocabularies_of
from mappings.tables.three_way_merge import MergeResult, merged

PASTED = "Pasted cells"
_MOST_SHOWN = 200


class ImportForm(forms.Form):
    file = forms.FileField(
        required=False,
        help_text="CSV, TSV, XLSX or ODS, headed value, concept, and optionally action, note and match.",
    )
    pasted = forms.CharField(
        label="Or paste cells from a spreadsheet",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 8, "class": "mono", "placeholder": "value\tconcept"}),
        help_text="In that order, or with a header. A concept is a code, VOCABULARY:code or a URI.",
    )
    encoding = EncodingField()
    whole = forms.BooleanField(label="Remove the rules that are not listed", required=False)
    overwrite = forms.BooleanField(
        label="Overwrite later edits",
        required=False,
        help_text="Otherwise, what was edited here since the file was downloaded stays as it is.",
    )

    def content(self) -> tuple[str, bytes]:
        file, pasted = self.cleaned_data["file"], self.cleaned_data["pasted"]
        if bool(file) == bool(pasted.strip()):
            raise PortalError("Either choose a file or paste cells.")
        return (file.name, file.read()) if file else (PASTED, pasted.encode())


@require_safe
def export(request: HttpRequest, name: str) -> HttpResponseBase:
    return table_download(
        get_object_or_404(Table, name=name), request.GET.get("format", "csv"), versioned=True
    )


@require_http_methods(["GET", "POST"])
@requires(Role.CURATOR)
def import_table(request: HttpRequest, name: str) -> HttpResponse:
    table = get_object_or_404(Table, name=name)
    if "draft" in request.POST:
        return _apply(request, table)
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid():
        try:
            file, data = form.content()
            content = _content(request, table, file, data)
        except PortalError as error:
            lines = str(error).splitlines()
            more = [f"And {len(lines) - _MOST_SHOWN:,} more."] if len(lines) > _MOST_SHOWN else []
            form.add_error(None, "\n".join(lines[:_MOST_SHOWN] + more))
        else:
            return _summary(request, table, content, file, drafts.keep(data), form.cleaned_data["whole"])
    return render(request, "mappings/tables/import.html", {"table": table, "form": form})


def _apply(request: HttpRequest, table: Table) -> HttpResponse:
    file, draft, whole = request.POST.get("name", ""), request.POST["draft"], "whole" in request.POST
    content = _content(request, table, file, drafts.read(draft))
    note, seen = request.POST.get("note", "").strip() or f"From {file}.", request.POST.get("seen", "")
    try:
        announce(
            request,
            import_entries(user_of(request), table, content.entries, whole=whole, note=note, seen=seen),
        )
    except ConflictError as error:
        return _summary(request, table, content, file, draft, whole, error)
    drafts.discard(draft)
    return redirect(reverse("mappings:table", args=[table.name], query={"tab": "rules"}))


def _content(request: HttpRequest, table: Table, name: str, data: bytes) -> MergeResult:
    encoding = request.POST.get("encoding", "").strip()
    file = read_table_file(name, data, vocabularies_of(table), pasted=name == PASTED, encoding=encoding)
    whole, overwrite = "whole" in request.POST, "overwrite" in request.POST
    return merged(user_of(request), table, file, whole=whole, overwrite=overwrite)


def _summary(
    request: HttpRequest,
    table: Table,
    content: MergeResult,
    file: str,
    draft: str,
    whole: bool,
    conflict: ConflictError | None = None,
) -> HttpResponse:
    found = difference(table, content.entries, whole=whole)
    context: dict[str, Any] = {
        "table": table,
        "file": file,
        "draft": draft,
        "whole": whole,
        "overwrite": "overwrite" in request.POST,
        "encoding": request.POST.get("encoding", ""),
        "kept": content.kept,
        "remarks": content.remarks,
        "conflict": conflict,
        "difference": found,
        "changes": shown(list(islice(found.changes(), _MOST_SHOWN))),
        "total": len(found.added) + len(found.changed) + len(found.removed),
    }
    return render(request, "mappings/tables/summary.html", context, status=409 if conflict else 200)
