"""Previewing a decision on queue items, and applying it."""

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from curation.review.filters import Filter
from curation.review.forms import VerdictForm
from curation.review.owners import likely_vocabulary
from curation.review.selection import Selection
from ingest.models import Run
from kgportal.accounts.roles import requires, user_of
from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project, Role
from kgportal.web.error_pages import is_htmx
from kgportal.web.redirects import go_back
from mappings.decisions.exact import exact_matches
from mappings.decisions.splits import parts_of
from mappings.decisions.unused import clear_unused
from mappings.decisions.verdicts import Action, apply_verdict, require_applicable
from mappings.history.messages import announce
from mappings.models import Decision
from vocabularies.models import Concept, Vocabulary

MOST_LISTED = 100


@require_safe
@requires(Role.CURATOR)
def preview(request: HttpRequest) -> HttpResponse:
    """A dialog. With `merge`, it is about one item and its variants."""
    action, whole = _action(request.GET), _selection(request.GET)
    _require_applicable(action, request.GET)
    selection = whole.open_to(action)
    if not (choice := selection.choice):
        what = "matches exactly in another vocabulary" if action == Action.EXACT else "can be decided so"
        raise PortalError(f"None of these {what}.")
    if action == Action.NOMINATE and not Vocabulary.objects.filter(closed=True).exists():
        raise PortalError("No vocabulary is closed, so there is no owner to propose this to.")
    listed = choice.candidates[:MOST_LISTED]
    by_uri = Concept.objects.in_bulk(listed, field_name="uri")
    candidates = [by_uri[uri] for uri in listed]
    names = choice.names(candidates)[:MOST_LISTED]
    one = len(choice) == 1 or "merge" in request.GET
    initial = {"label": names[0], "parts": "\n".join(parts_of(names[0])), "note": request.GET.get("note")}
    if action == Action.NOMINATE and (likely := likely_vocabulary(selection)):
        initial["vocabulary"] = likely.code
    without = ["field", "merge"] if one else ["field", "label", "definition"]
    form = VerdictForm(action, without=without, initial=initial, auto_id="preview-%s")
    # Not the vocabulary: typing in a focused <select> would change it.
    next(each for name, each in form.fields.items() if name != "vocabulary").widget.attrs["autofocus"] = True
    context = {
        "action": action,
        "form": form,
        "one": one,
        "size": len(choice),
        "names": names,
        "unlisted": len(choice) - len(names),
        "left_out": whole.size() - len(choice),
        "matches": exact_matches(candidates).items() if action == Action.EXACT else None,
        "reach": None if action == Action.NOMINATE else selection.reach(),
        "fingerprint": selection.fingerprint(),
        "passed_on": [
            (name, value) for name in ("item", "filter", "merge") for value in request.GET.getlist(name)
        ],
    }
    return render(request, "curation/review/preview.html", context)


@require_POST
@requires(Role.CURATOR)
def decide(request: HttpRequest) -> HttpResponse:
    action = _action(request.POST)
    _require_applicable(action, request.POST)
    verdict = VerdictForm(action, request.POST).verdict()
    with Project.lock():
        selection = _selection(request.POST)
        if "fingerprint" in request.POST or "filter" in request.POST:
            selection = selection.open_to(action)
            if request.POST.get("fingerprint") != selection.fingerprint():
                raise ConflictError(
                    "The queue has changed since this preview, so nothing was decided. Open it again."
                )
        decision = apply_verdict(user_of(request), selection.choice, verdict)
    return _decided(request, decision)


@require_POST
@requires(Role.CURATOR)
def clear(request: HttpRequest) -> HttpResponse:
    with Project.lock():
        # The candidates of a run are unused until it is published.
        if run := Run.objects.filter(status__in=[Run.Status.RUNNING, Run.Status.HELD]).first():
            raise ConflictError(f"{run} is {run.status}, and may need some of them. Let it end first.")
        decision = clear_unused(user_of(request), request.POST.get("note", ""))
    return _decided(request, decision)


def _decided(request: HttpRequest, decision: Decision) -> HttpResponse:
    announce(request, decision)
    return HttpResponse() if is_htmx(request) else go_back(request, reverse("curation:review"))


def _action(data: QueryDict) -> str:
    """The button of a suggestion sends its concept, and so cannot send an action too."""
    action = data.get("action", Action.MAP)
    if action not in Action.values:
        raise PortalError(f"The action '{action}' is none of {', '.join(Action.values)}.")
    return action


def _require_applicable(action: str, data: QueryDict) -> None:
    """An item's form has one field to limit a decision to, and one set of concepts, for all its buttons."""
    require_applicable(action, [name for name in ("field", "concepts") if any(data.getlist(name))])


def _selection(data: QueryDict) -> Selection:
    if "filter" in data:
        return Selection.found_by(Filter.read(QueryDict(data.get("filter", ""))))
    return Selection.keyed(data.getlist("item"))
