"""Editing one rule. The URL holds the rule's key and the version that was shown, as an optimistic lock."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST
from django_htmx.http import trigger_client_event

from kgportal.accounts.roles import requires, user_of
from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project, Role
from kgportal.web.error_pages import error_response
from kgportal.web.forms import cleaned
from kgportal.web.middleware import status_of
from mappings.decisions.values import changed_since_shown
from mappings.definitions.lookup_tables import mappings_using
from mappings.history.messages import CHANGED, announce
from mappings.history.table_entries import TableEntry
from mappings.models import Decision, Rule, Table, Term
from mappings.resolution.table_scope import rank, table_or_own
from mappings.tables import edits
from mappings.tables.files import vocabularies_of
from mappings.tables.listing import note_of
from mappings.tables.preview import preview
from vocabularies.picker import ConceptsField


class RuleForm(forms.Form):
    value = forms.CharField(widget=forms.TextInput({"class": "mono", "autocomplete": "off"}))
    match = forms.ChoiceField(
        label="Applies to",
        choices=[
            (Rule.Match.KEY.value, "Any letter case or hyphenation"),
            (Rule.Match.EXACT.value, "Only this spelling"),
            (Rule.Match.PATTERN.value, "Values that fit this pattern"),
        ],
    )
    action = forms.ChoiceField(label="Action", widget=forms.RadioSelect)
    concepts = ConceptsField(required=False, candidates=True)
    replacement = forms.CharField(required=False, help_text="Applies when the source next runs.")
    note = forms.CharField(label="Why", required=False)

    def __init__(self, table: Table, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["concepts"].widget.prefer = vocabularies_of(table)
        actions = [("map", "Map it to concepts"), ("ignore", "Ignore it")]
        if rank(table) == 1:
            actions.append(("replace", "Replace it by text, in a lookup step"))
        self.fields["action"].choices = actions  # type: ignore[attr-defined]

    def entry(self) -> TableEntry:
        given = cleaned(self)
        uris = [each.uri for each in given["concepts"]] if given["action"] == "map" else []
        replacement = given["replacement"] if given["action"] == "replace" else ""
        if given["action"] == "map" and not uris:
            raise PortalError("Choose a concept, or ignore the value.")
        if given["action"] == "replace" and not replacement:
            raise PortalError("Give the text that replaces the value.")
        return TableEntry.of(given["value"], given["match"], uris, given["note"], replacement=replacement)


def rule_url(table: Table, entry: TableEntry, seen: str, term: Term | None = None) -> str:
    query = {"value": entry.value, "match": entry.match, "seen": seen}
    if term:
        query |= {"term": str(term.pk), "was": _standing(term)}
    return f"{reverse('mappings:rule', args=[table.name])}?{urlencode(query)}"


def changed(response: HttpResponse | None = None) -> HttpResponse:
    """Fire the event that makes the page reload its list."""
    return trigger_client_event(response or HttpResponse(), CHANGED, {"target": "body"})


@require_http_methods(["GET", "POST"])
@requires(Role.CURATOR)
def rule(request: HttpRequest, name: str) -> HttpResponse:
    """GET gives the dialog. A POST comes from that, or from a row, which sends only its choice."""
    table, addressed = _table(name), _addressed(request)
    if request.method == "GET":
        return _dialog(request, table, addressed)
    data = request.POST.copy()
    for key, default in (("value", addressed.value), ("match", addressed.match), ("action", "map")):
        data.setdefault(key, default)
    form = RuleForm(table, data)
    try:
        announce(request, _save(request, table, addressed, form))
    except PortalError as error:
        if "dialog" in data:
            response = _dialog(request, table, addressed, form, error)
        else:
            response = error_response(request, status_of(error), str(error))
        return changed(response) if isinstance(error, ConflictError) else response
    return changed()


@require_POST
@requires(Role.CURATOR)
def rule_preview(request: HttpRequest, name: str) -> HttpResponse:
    table, context = _table(name), dict[str, Any]()
    value, match = request.POST.get("value", ""), request.POST.get("match", "")
    try:
        if value.strip() and match in Rule.Match.values:
            old = edits.stored(table, _addressed(request))
            context["preview"] = preview(table, TableEntry.of(value, match, []), old)
    except PortalError as error:
        context["error"] = error
    return render(request, "mappings/tables/preview.html", context)


@require_POST
@requires(Role.CURATOR)
def move(request: HttpRequest, name: str) -> HttpResponse:
    up = "up" in request.POST
    pattern = request.POST.get("up" if up else "down", "")
    announce(request, edits.move_pattern(user_of(request), _table(name), pattern, up=up))
    return changed()


def _save(request: HttpRequest, table: Table, addressed: TableEntry, form: RuleForm) -> Decision | None:
    user, seen = user_of(request), request.GET.get("seen", "")
    if "remove" in request.POST:
        return edits.remove_entry(user, table, addressed, seen)
    entry = form.entry()
    with Project.lock():
        _require_as_shown(request)
        note = form.cleaned_data["note"]
        return edits.put_entry(user, table, entry, seen, note, addressed if seen else None)


def _require_as_shown(request: HttpRequest) -> None:
    """A value may have been decided meanwhile in another table, which this rule would then override."""
    term = _term(request)
    if term and _standing(term) != request.GET.get("was"):
        raise changed_since_shown(term)


def _dialog(
    request: HttpRequest,
    table: Table,
    addressed: TableEntry,
    form: RuleForm | None = None,
    error: PortalError | None = None,
) -> HttpResponse:
    old, term = edits.stored(table, addressed), _term(request)
    url = rule_url(table, addressed, edits.version_of(old), term)
    if error and not isinstance(error, ConflictError):
        url = request.get_full_path()
    context = {
        "table": table,
        "form": form or RuleForm(table, initial=_initial(table, old or addressed, old is not None, term)),
        "old": old,
        "error": error,
        "replaces": error and url != request.get_full_path() and request.GET.get("value"),
        "url": url,
        "query": url.partition("?")[2],
    }
    return render(request, "mappings/tables/dialog.html", context, status=422 if error else 200)


def _initial(table: Table, entry: TableEntry, exists: bool, term: Term | None) -> dict[str, Any]:
    initial: dict[str, Any] = {"value": entry.value, "match": entry.match, "note": note_of(entry)}
    if exists:
        return initial | {
            "action": entry.action,
            "concepts": entry.concepts,
            "replacement": entry.replacement,
        }
    if term and term.state == Term.State.MAPPED:
        initial["concepts"] = list(term.links.values_list("concept__uri", flat=True))
    replaces = rank(table) == 1 and not table.fields.exists() and mappings_using(table)
    return initial | {"action": "replace" if replaces else "map"}


def _table(name: str) -> Table:
    if table := table_or_own(name):
        return table
    raise Http404


def _addressed(request: HttpRequest) -> TableEntry:
    match = request.GET.get("match", Rule.Match.KEY.value)
    if match not in Rule.Match.values:
        raise PortalError(f"'{match}' is none of {', '.join(Rule.Match.values)}.")
    return TableEntry(request.GET.get("value", ""), match)


def _term(request: HttpRequest) -> Term | None:
    return Term.objects.filter(pk=request.GET["term"]).first() if "term" in request.GET else None


def _standing(term: Term) -> str:
    return f"{term.state}-{term.rule_id or 0}"
