"""The dialog that merges, moves or deprecates the selected concepts, with its preview."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh, trigger_client_event

from curation.concepts.effects import effects_of
from kgportal.accounts.roles import requires, user_of
from kgportal.db.bulk import each_of
from kgportal.errors import PortalError
from kgportal.models import Project, Role
from kgportal.wording import counted
from mappings.history.messages import announce
from mappings.own_concepts.structure import Plan, plan_deprecation, plan_merge, plan_move
from vocabularies.concept_states import why_read_only
from vocabularies.models import Concept
from vocabularies.picker import ConceptField, ConceptsField

MOST_LISTED = 30


class DeprecationForm(forms.Form):
    verb = "Deprecate"
    note = forms.CharField(required=False, help_text="Why, for the history.")

    def __init__(self, concepts: list[Concept], data: Any) -> None:
        super().__init__(data, auto_id="structure-%s")
        self.concepts, self.uris = concepts, [concept.uri for concept in concepts]
        self.fields["note"] = self.fields.pop("note")

    def plan(self, given: Mapping[str, Any]) -> Plan | None:
        """None while the form lacks a choice."""
        return plan_deprecation(self.uris)


class MergeForm(DeprecationForm):
    verb = "Merge"
    survivor = forms.ChoiceField(label="Keep", required=False, widget=forms.RadioSelect)
    into = ConceptField(label="Or merge them all into", required=False, help_text="In any vocabulary.")

    def __init__(self, concepts: list[Concept], data: Any) -> None:
        super().__init__(concepts, data)
        self.fields["into"].widget.prefer = [concepts[0].vocabulary_id]
        choices = [(each.uri, _described(each)) for each in concepts[:MOST_LISTED] if not each.retired]
        if len(concepts) > 1 and choices:
            self.fields["survivor"].choices = choices  # type: ignore[attr-defined]
            self.initial["survivor"] = choices[0][0]
        else:
            del self.fields["survivor"]
            self.fields["into"].label = "Into"

    def plan(self, given: Mapping[str, Any]) -> Plan | None:
        into = given["into"].uri if given.get("into") else given.get("survivor")
        return plan_merge(self.uris, into) if into else None


class MoveForm(DeprecationForm):
    verb = "Move"
    broader = ConceptsField(label="Under", required=False, help_text="With none, they become top concepts.")
    keep = forms.BooleanField(label="Keep their present parents too", required=False)

    def __init__(self, concepts: list[Concept], data: Any) -> None:
        super().__init__(concepts, data)
        self.fields["broader"].widget.vocabularies = sorted({each.vocabulary_id for each in concepts})

    def plan(self, given: Mapping[str, Any]) -> Plan | None:
        parents = [each.uri for each in given.get("broader", ())]
        return plan_move(self.uris, parents, keep=given.get("keep", False))


_FORMS = {"merge": MergeForm, "move": MoveForm, "deprecate": DeprecationForm}


@require_POST
@requires(Role.CURATOR)
def restructure(request: HttpRequest) -> HttpResponse:
    """Opens the dialog, renews its preview, or with `apply` takes the decision that the preview showed."""
    if (action := request.POST.get("action", "")) not in _FORMS:
        raise PortalError(f"The action '{action}' is none of {', '.join(_FORMS)}.")
    concepts, is_open = _selected(request.POST.get("ids", "")), "note" in request.POST
    form = _FORMS[action](concepts, request.POST if is_open else None)
    context: dict[str, Any] = {"form": form, "action": action, "ids": request.POST["ids"]}
    if not is_open:
        next(iter(form.fields.values())).widget.attrs["autofocus"] = True
    if not is_open or form.is_valid():
        try:
            if "apply" in request.POST and is_open and _taken(request, form):
                return trigger_client_event(HttpResponseClientRefresh(), "concepts-decided")
            if plan := form.plan(form.cleaned_data if is_open else form.initial):
                context |= {
                    "plan": plan,
                    "effects": effects_of(plan.draft),
                    "unseen": "apply" in request.POST,
                }
        except PortalError as error:
            context["obstacle"] = error
    context |= {"listed": concepts[:MOST_LISTED], "unlisted": len(concepts[MOST_LISTED:])}
    return render(request, f"curation/concepts/{'preview' if is_open else 'dialog'}.html", context)


@Project.lock()
def _taken(request: HttpRequest, form: DeprecationForm) -> bool:
    if not (plan := form.plan(form.cleaned_data)):
        raise PortalError("Choose the concept to merge into.")
    if effects_of(plan.draft).fingerprint != request.POST.get("fingerprint"):
        return False
    announce(request, plan.take(user_of(request), form.cleaned_data["note"]))
    return True


def _selected(ids: str) -> list[Concept]:
    """The likeliest survivor first: one that cannot be changed, else a labelled one that is used most."""
    wanted = {int(each) for each in ids.split(",") if each.isdecimal() and len(each) < 19}
    concepts = (
        list(Concept.objects.filter(pk__in=each_of(wanted)).select_related("vocabulary")) if wanted else []
    )
    if not concepts:
        raise PortalError("Select at least one concept.")
    return sorted(
        concepts,
        key=lambda each: (
            each.retired,
            each.candidate,
            not why_read_only(each),
            each.unlabelled,
            -each.uses,
            each.label,
        ),
    )


def _described(concept: Concept) -> str:
    return f"{concept} ({concept.vocabulary.code}:{concept.code}, {counted(concept.uses, 'use')})"
