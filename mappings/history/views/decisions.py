"""The history: its list, one entry, and a thread of comments."""

from typing import Any

from django import forms
from django.core.paginator import Page
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_http_methods, require_safe

from kgportal.accounts.roles import check_role, user_of
from kgportal.models import Role
from kgportal.web.pagination import page_of
from mappings.history.comments import LONGEST_TEXT, about_decision, add_comment, comment_counts
from mappings.history.dependencies import dependents, followers, undoable_by
from mappings.history.display import shown
from mappings.history.proposals import obstacle
from mappings.models import Change, Comment, Decision

MOST_CHECKED = 5000
"""A proposal with more changes is checked when it is approved, and not for each view of its page."""


class FilterForm(forms.Form):
    q = forms.CharField(label="Search", required=False, widget=forms.SearchInput)
    author = forms.ChoiceField(label="Who", required=False)
    action = forms.ChoiceField(label="What", required=False)
    state = forms.ChoiceField(
        required=False, choices=[("", "Any"), ("standing", "In effect"), ("undone", "Undone")]
    )
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        for name, blank in (("author", "Anyone"), ("action", "Anything")):
            used = Decision.objects.order_by(name).values_list(name, flat=True).distinct()
            choices = dict.fromkeys(filter(None, [*used, self.data.get(name)]))
            self.fields[name].choices = [("", blank), *((each, each) for each in choices)]  # type: ignore[attr-defined]

    def decisions(self) -> QuerySet[Decision]:
        found = Decision.objects.filter(status=Decision.Status.TAKEN)
        if not self.is_valid():
            return found.none()
        given = self.cleaned_data
        if given["state"]:
            found = found.standing() if given["state"] == "standing" else found.exclude(undone_by=None)
        lookups = {
            "author": given["author"],
            "action": given["action"],
            "created__date__gte": given["since"],
            "created__date__lte": given["until"],
        }
        found = found.filter(**{lookup: value for lookup, value in lookups.items() if value})
        return found.mentioning(given["q"]) if given["q"] else found


@require_safe
def history(request: HttpRequest) -> HttpResponse:
    form = FilterForm(request.GET)
    page = page_of(request, form.decisions().select_related("undone_by"))
    context = listed(page) | {"form": form, "undoable": undoable_by(user_of(request), page)}
    return render(request, "mappings/history/list.html", context)


def listed(page: Page) -> dict[str, Any]:
    """What the lists of decisions and of proposals both show."""
    subjects = {each.pk: about_decision(each) for each in page}
    comments = comment_counts(subjects.values())
    changes = Change.objects.filter(decision__in=list(subjects)).order_by()
    sizes = dict(changes.values_list("decision").annotate(Count("id")))
    return {
        "page": page,
        "undoable": (),
        "rows": [(each, sizes.get(each.pk, 0), comments.get(subjects[each.pk], 0)) for each in page],
        "awaiting": Decision.objects.awaiting().count(),
    }


@require_safe
def decision(request: HttpRequest, pk: int) -> HttpResponse:
    related = ("undoes", "undone_by", "proposal", "outcome", "would_undo")
    decision = get_object_or_404(Decision.objects.select_related(*related), pk=pk)
    page = page_of(request, decision.changes.all())
    later = dependents(decision) if decision.stands else []
    user, chain = user_of(request), [decision, *(each.decision for each in later)]
    context = {
        "decision": decision,
        "page": page,
        "changes": shown(list(page)),
        "dependents": later,
        "undoable": {each.pk for each in chain if not each.proposed} == undoable_by(user, chain)
        and all(user.can_administer or each.user_id == user.pk for each in chain if each.proposed),
        "followers": followers(decision) if decision.stands else [],
        "obstacle": obstacle(decision) if decision.proposed and page.paginator.count <= MOST_CHECKED else "",
        "subject": about_decision(decision),
    }
    return render(request, "mappings/history/decision.html", context)


@require_http_methods(["GET", "POST"])
def thread(request: HttpRequest) -> HttpResponse:
    subject = request.GET.get("subject", "")
    if request.method == "POST":
        check_role(request.user, Role.CURATOR)
        add_comment(user_of(request), subject, request.POST.get("text", ""))
    context = {"comments": Comment.objects.filter(subject=subject), "longest": LONGEST_TEXT}
    return render(request, "mappings/history/thread.html", context)
