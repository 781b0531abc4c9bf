"""The sheet's page. Each view takes the page's query string, which has its scope and its filters."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from curation.sheet import applying, drafts, files, listing, marking
from curation.sheet.contents import contents_of
from curation.sheet.display import Display, Wording
from curation.sheet.forms import AnswerForm, ApplyForm, FileForm, MarkForm
from curation.sheet.kinds import Row, Sheet, kinds
from kgportal.accounts.roles import requires, user_of
from kgportal.errors import NotReadyError
from kgportal.models import Project, Role
from kgportal.web.error_pages import is_htmx
from kgportal.web.forms import cleaned
from kgportal.web.pagination import page_of
from kgportal.wording import counted
from mappings.decisions.wording import listing as in_words
from mappings.history.log import only_proposes
from mappings.history.messages import announce

PER_PAGE = 100
MOST_PREVIEWED = 200


def sheet_for(request: HttpRequest, name: str) -> Sheet:
    if name not in kinds():
        raise Http404
    return kinds()[name](request.GET.dict())


@require_safe
def first(request: HttpRequest) -> HttpResponse:
    return redirect("curation:sheet", next(iter(kinds())))


@require_safe
def page(request: HttpRequest, name: str) -> HttpResponse:
    sheet, user, query = sheet_for(request, name), user_of(request), request.GET.dict()
    pending = sheet.pending()
    contents, marks = contents_of(sheet), drafts.marks_of(user, sheet.identity)
    rows, found = contents.rows, contents.found(sheet, marks, query)
    shown, display = page_of(request, found, PER_PAGE), Display(sheet, contents, found, marks)
    filters = listing.selectors(sheet, rows, marks, query)
    context = {
        "sheet": sheet,
        "kinds": {name: kind.title for name, kind in kinds().items()},
        "scopes": [(each, sheet.scope[each.name]) for each in sheet.selectors],
        "filters": [(each, query.get(each.name, "")) for each in filters],
        "q": query.get("q", ""),
        "narrowed": len(found) < len(rows),
        "pending": pending,
        "proposing": only_proposes(user, Project.get()),
        "page": shown,
        "groups": display.groups(list(shown)),
        "totals": display.totals(),
        "editor": AnswerForm(auto_id="editor-%s"),
        "upload": FileForm(auto_id="upload-%s"),
    }
    return render(request, "curation/sheet/sheet.html", context)


@require_GET
def status(request: HttpRequest, name: str) -> HttpResponse:
    """Rows never change under a curator's eyes: only an empty page is reloaded by itself."""
    sheet, empty = sheet_for(request, name), "empty" in request.GET
    pending = sheet.pending()
    if empty and not pending:
        return HttpResponseClientRefresh()
    return render(request, "curation/sheet/status.html", {"sheet": sheet, "pending": pending, "empty": empty})


@require_POST
@requires(Role.CURATOR)
def mark(request: HttpRequest, name: str) -> HttpResponse:
    """Tick, untick or change rows. It gives the parts of the page that differ afterwards."""
    sheet, said = sheet_for(request, name), cleaned(MarkForm(request.POST))
    contents = contents_of(sheet)
    rows, by_id = contents.rows, contents.by_id
    shown = [by_id[id] for id in said["shown"].split() if id in by_id]
    with drafts.editing(user_of(request), sheet.identity) as marks:
        before = dict(marks)
        # A row stays on the page, and in its family, when a tick takes it out of the filter.
        keys = {row.key for row in (*listing.narrowed(sheet, rows, marks, request.GET.dict()), *shown)}
        found = [row for row in rows if row.key in keys]
        if ids := said["rows"].split():
            chosen = [by_id[id] for id in ids if id in by_id]
        else:
            chosen = [row for row in found if said["family"] in ("", row.family)]
            chosen = [row for row in chosen if row.confidence >= (said["least"] or 0) / 100]
        _mark(request, sheet, said, marks, contents.families, chosen)
    display = Display(sheet, contents, found, marks)
    touched = {row.key for row in chosen} | {key for key in before if key not in marks}
    context = {
        "sheet": sheet,
        "groups": display.groups([row for row in shown if row.key in touched]),
        "shown": said["shown"],
        "gone": [id for id in said["shown"].split() if id not in by_id],
        "totals": display.totals(),
    }
    return render(request, "curation/sheet/marked.html", context)


def _mark(
    request: HttpRequest,
    sheet: Sheet,
    said: dict[str, Any],
    marks: drafts.Marks,
    families: Mapping[str, Sequence[Row]],
    chosen: Sequence[Row],
) -> None:
    def warn(text: str, about: Sequence[Row]) -> None:
        if about:
            messages.warning(request, text.format(in_words([row.subject for row in about])))

    if said["do"] == "clear":
        marks.clear()
    elif said["do"] == "untick":
        marking.untick(marks, [] if said["rule"] else [row.key for row in chosen])
        for family in {row.family for row in chosen} - {""}:
            if said["rule"] or not any(drafts.is_ticked(row, marks) for row in families[family]):
                marking.drop_rule(marks, family)
    elif said["do"] == "tick":
        if said["rule"]:
            marking.take_rule(sheet, marks, families.get(said["family"], []), said["rule"])
        warn(
            "Not ticked, since the proposal changed after you saw it: {}.",
            marking.tick(marks, chosen, said["seen"]),
        )
    else:
        answer = AnswerForm(request.POST).answer(sheet)
        warn(
            "Left as it was, since it cannot have that action: {}.",
            marking.change(sheet, marks, chosen, answer),
        )
        for family in {row.family for row in chosen} - {""}:
            if marking.follow_with_rule(sheet, marks, families[family]):
                messages.warning(
                    request, f"The rule for “{family}” no longer fits its rows, and is unticked."
                )


@require_GET
@requires(Role.CURATOR)
def preview(request: HttpRequest, name: str) -> HttpResponse:
    return _preview(request, sheet_for(request, name))


@require_POST
@requires(Role.CURATOR)
def upload(request: HttpRequest, name: str) -> HttpResponse:
    sheet, given = sheet_for(request, name), cleaned(FileForm(request.POST, request.FILES))
    read = files.read_sheet_file(sheet, given["file"].name, given["file"].read(), given["encoding"] or None)
    files.keep_file(user_of(request), sheet, read.entries)
    return _preview(request, sheet, given["file"].name, read.remarks)


def _preview(request: HttpRequest, sheet: Sheet, file: str = "", remarks: Sequence[str] = ()) -> HttpResponse:
    user = user_of(request)
    outcome, marks = applying.preview_draft(
        user, sheet, files.draft_of_file(sheet) if file else sheet.identity
    )
    rules = [row for row in outcome.applied if row.rule]
    rows = sorted(
        (row for row in outcome.applied if not row.rule),
        key=lambda row: (not marks[row.key].changed, row.confidence, row.subject),
    )
    wording = Wording(sheet, [row.answer for row in (*rules, *rows[:MOST_PREVIEWED])])
    context = {
        "sheet": sheet,
        "file": file,
        "remarks": remarks,
        "size": len(rows),
        "actions": Counter(row.answer.action for row in rows).most_common(),
        "uses": sum(row.uses or 0 for row in rows),
        "rows": [(row, wording.whole(row.answer), marks[row.key].changed) for row in rows[:MOST_PREVIEWED]],
        "unlisted": len(rows[MOST_PREVIEWED:]),
        "rules": [(rule, wording.whole(rule.answer), sheet.reach(rule, rows)) for rule in rules],
        "left_out": outcome.left_out,
        "version": applying.version_of_ticks(marks),
        "proposing": only_proposes(user, Project.get()),
    }
    return render(request, "curation/sheet/preview.html", context)


@require_POST
@requires(Role.CURATOR)
def apply(request: HttpRequest, name: str) -> HttpResponse:
    sheet, said = sheet_for(request, name), cleaned(ApplyForm(request.POST))
    draft = files.draft_of_file(sheet) if said["file"] else sheet.identity
    outcome = applying.apply_draft(user_of(request), sheet, draft, said["version"], said["note"])
    announce(request, outcome.decision)
    if outcome.refused:
        messages.warning(
            request, f"Left out: {counted(len(outcome.refused), 'row')}.\n{outcome.left_out_in_words()}"
        )
    # The filters that found the applied rows may find nothing now.
    kept = {each.name: request.GET[each.name] for each in sheet.filters() if request.GET.get(each.name)}
    address = reverse("curation:sheet", args=[name], query=sheet.scope | kept)
    return HttpResponseClientRedirect(address) if is_htmx(request) else redirect(address)


@require_safe
def download(request: HttpRequest, name: str, ending: str) -> HttpResponseBase:
    sheet, query = sheet_for(request, name), request.GET.dict()
    contents, marks = contents_of(sheet), drafts.marks_of(user_of(request), sheet.identity)
    if not contents.rows and (pending := sheet.pending()):  # An empty file would say that all is well.
        raise NotReadyError(pending)
    rows = files.with_rules(sheet, contents.families, contents.found(sheet, marks, query), marks)
    return files.sheet_download(sheet, rows, marks, ending)
