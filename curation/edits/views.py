from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods, require_POST

from curation.edits import bulk
from curation.edits.creation import create_record
from curation.edits.edges import ADD, edit_edge
from curation.edits.forms import BulkEditForm, NewEdgeForm, NewRecordForm
from curation.edits.selections import ids_in, selection_of
from curation.records.neighbours import relations_for
from curation.records.search import Search
from curation.records.views.index_progress import indexed
from curation.records.views.record import find_record
from ingest.graph.links import record_url
from kgportal.accounts.roles import requires, user_of
from kgportal.errors import PortalError
from kgportal.models import Project, Role
from kgportal.web.forms import errors_shown_on
from kgportal.web.redirects import go_back
from mappings.history.log import only_proposes
from mappings.history.messages import announce

CHOICES = 10


@require_http_methods(["GET", "POST"])
@requires(Role.CURATOR)
def bulk_edit(request: HttpRequest) -> HttpResponse:
    """Takes the table's `filter`, with `all` or the ticked `id`s. Its buttons are `preview` and `apply`."""
    data, user = request.POST or request.GET, user_of(request)
    query, ticked = data.get("filter", ""), [] if data.get("all") else data.getlist("id")
    selection = selection_of(query) if data.get("all") else None
    count = selection.count() if selection else len(ticked)
    bulk.require_few(count)
    back, asked = data.get("back", ""), QueryDict(query)
    if not url_has_allowed_host_and_scheme(back, request.get_host()):
        back = f"{reverse('curation:records')}?{query}"
    action = data.get("action", "show" if asked.get("hidden") else "add")
    property = data.get("property", asked.get("missing", ""))
    is_sent = "preview" in request.POST or "apply" in request.POST
    form = BulkEditForm(
        action, property, request.POST if is_sent else None, initial={"note": data.get("note")}
    )
    context: dict[str, Any] = {
        "form": form,
        "count": count,
        "conditions": [words for words, _ in selection.filter.conditions()] if selection else None,
        "passed": [
            ("filter", query),
            ("back", back),
            *([("all", 1)] if selection else (("id", id) for id in ticked)),
        ],
        "back": back,
        "proposing": only_proposes(user, Project.get()),
        "preview": None,
    }
    if form.is_valid():
        ids, edit = ids_in(selection) if selection else ticked, form.edit()
        if "apply" in data:
            with errors_shown_on(form):
                announce(
                    request, bulk.edit_records(user, ids, edit, form.cleaned_data["note"], data["apply"])
                )
                return HttpResponseRedirect(back)
        try:
            context["preview"] = bulk.preview(ids, edit)
        except PortalError as error:
            if not form.errors:
                form.add_error(None, str(error))
    return render(request, "curation/edits/bulk.html", context)


@require_http_methods(["GET", "POST"])
@requires(Role.CURATOR)
def new_record(request: HttpRequest) -> HttpResponse:
    form = NewRecordForm(request.POST or None, initial={"type": request.GET.get("type")})
    if form.is_valid():
        with errors_shown_on(form):
            given = form.cleaned_data
            decision, id = create_record(user_of(request), **given | {"type": given["type"].name})
            announce(request, decision)
            return HttpResponseRedirect(decision.get_absolute_url() if decision.proposed else record_url(id))
    return render(request, "curation/edits/new_record.html", {"form": form})


@require_http_methods(["GET", "POST"])
@requires(Role.CURATOR)
@indexed
def new_edge(request: HttpRequest) -> HttpResponse:
    part, node = find_record(request.GET.get("id", ""))
    offered, choice = relations_for(part.fusion.schema, node.type), request.GET.get("relation", "")
    if choice not in offered:
        raise Http404(f"A {node.type} has no such relation.")
    relation, outgoing = part.fusion.schema.relations[choice[1:]], choice[0] == ">"
    form = NewEdgeForm(relation.to_concept, request.POST or None)
    if form.is_valid():
        with errors_shown_on(form):
            other = form.other()
            start, end = (node.id, other) if outgoing else (other, node.id)
            note = form.cleaned_data["note"]
            announce(request, edit_edge(user_of(request), ADD, start, relation.name, end, note=note))
            return HttpResponseRedirect(f"{record_url(node.id)}#edges")
    type, q = relation.to_type if outgoing else relation.from_type, request.GET.get("q", "").strip()
    context = {"node": node, "choice": choice, "label": offered[choice], "form": form, "q": q, "type": type}
    context["entries"] = Search(q, type=type.name if type else "")[0:CHOICES] if q else []
    return render(request, "curation/edits/new_edge.html", context)


@require_POST
@requires(Role.CURATOR)
def edge(request: HttpRequest) -> HttpResponse:
    given = (request.POST.get(name, "") for name in ("action", "start", "relation", "end", "key"))
    announce(request, edit_edge(user_of(request), *given))
    return go_back(request)
