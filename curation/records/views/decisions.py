from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.http import require_POST

from curation.records import decisions
from curation.records.forms import CorrectionForm
from curation.records.provenance import trace
from curation.records.views.record import find_record
from ingest.graph.links import record_url
from kgportal.accounts.roles import requires, user_of
from kgportal.models import Role
from kgportal.web.forms import errors_shown_on
from kgportal.web.redirects import go_back
from mappings.history.messages import announce


@requires(Role.CURATOR)
def correct(request: HttpRequest) -> HttpResponse:
    part, node = find_record(request.GET.get("id", ""))
    if not (property := part.fusion.schema.properties.get(request.GET.get("property", ""))):
        raise Http404("There is no such property.")
    decisions.require_correctable(part, node, property)
    values = [
        value for each in trace(part, [node])[node.id] if each.property == property for value in each.values
    ]
    seen = decisions.version_of(part, node, property.name)
    form = CorrectionForm(property, values, request.POST or None, initial={"seen": seen})
    if form.is_valid():
        note, seen = form.cleaned_data["note"], form.cleaned_data["seen"]
        with errors_shown_on(form):
            announce(
                request,
                decisions.correct(user_of(request), node.id, property.name, form.wanted(), note, seen),
            )
            return HttpResponseRedirect(record_url(node.id))
    context = {"node": node, "property": property, "values": values, "form": form}
    return render(request, "curation/records/correct.html", context)


@require_POST
@requires(Role.CURATOR)
def decide(request: HttpRequest) -> HttpResponse:
    data = request.POST
    decision = decisions.decide_records(
        user_of(request),
        data.get("action", ""),
        [id for id in data.getlist("id") if id],
        data.get("property", ""),
        data.getlist("value"),
        data.get("note", ""),
        data.get("seen", ""),
    )
    announce(request, decision)
    return go_back(request)
