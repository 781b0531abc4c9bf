"""Deciding and undoing in bulk, in Django admin."""

from collections.abc import Callable
from typing import Any, ClassVar

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME, ActionForm
from django.db.models import QuerySet
from django.http import HttpRequest

from kgportal.accounts.roles import has_role, user_of
from kgportal.admin import ReadOnlyAdmin
from kgportal.errors import PortalError
from kgportal.models import Role
from mappings.decisions.choice import Choice
from mappings.decisions.verdicts import Action, Verdict, apply_verdict
from mappings.history import log
from mappings.models import Candidate, Decision
from vocabularies.lookup import find_concept
from vocabularies.models import Vocabulary


class NoteForm(ActionForm):
    note = forms.CharField(label="Why:", required=False)


class ConceptsForm(NoteForm):
    concepts = forms.CharField(
        label="Map to:",
        required=False,
        widget=forms.TextInput({"placeholder": "URIs or VOCABULARY:code, spaces between", "size": 40}),
    )
    field_order = ["action", "concepts", "note"]


class DecidingAdmin(ReadOnlyAdmin):
    """Its rows change only through decisions, so that the history has every change."""

    action_form: ClassVar[type[ActionForm]] = NoteForm

    def has_decide_permission(self, request: HttpRequest) -> bool:
        return has_role(request.user, Role.CURATOR)

    def report(self, request: HttpRequest, act: Callable[[], list[Decision]]) -> None:
        try:
            decisions = act()
        except PortalError as error:
            messages.error(request, f"{error} Nothing was changed.")
            return
        for decision in decisions:
            messages.success(
                request, f"Proposed to the admins: {decision}" if decision.proposed else str(decision)
            )


@admin.register(Candidate)
class CandidateAdmin(DecidingAdmin):
    action_form = ConceptsForm
    actions = ["approve", "map_to", "reject"]
    fields = ["label", "vocabulary", "uses", "uri"]
    list_display = ["label", "vocabulary", "uses", "uri"]
    list_filter = ["vocabulary"]
    list_select_related = ["vocabulary"]
    ordering = ["-uses", "id"]
    search_fields = ["label", "key"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return Candidate.objects.awaiting()

    @admin.action(description="Approve", permissions=["decide"])
    def approve(self, request: HttpRequest, chosen: QuerySet[Candidate]) -> None:
        self.decide(request, chosen, Action.APPROVE)

    @admin.action(description="Map to the concepts given", permissions=["decide"])
    def map_to(self, request: HttpRequest, chosen: QuerySet[Candidate]) -> None:
        self.decide(request, chosen, Action.MAP)

    @admin.action(description="Reject", permissions=["decide"])
    def reject(self, request: HttpRequest, chosen: QuerySet[Candidate]) -> None:
        self.decide(request, chosen, Action.REJECT)

    def decide(self, request: HttpRequest, chosen: QuerySet[Candidate], action: Action) -> None:
        def act() -> list[Decision]:
            anywhere = list(Vocabulary.objects.values_list("id", flat=True))
            goals = [find_concept(each, anywhere).uri for each in request.POST.get("concepts", "").split()]
            verdict = Verdict(action, _note(request), goals)
            return [apply_verdict(user_of(request), Choice(_uris(request, chosen)), verdict)]

        self.report(request, act)


@admin.register(Decision)
class DecisionAdmin(DecidingAdmin):
    actions = ["undo"]
    fields = ["id", "summary", "note", "author", "created", "status", "stands"]
    list_display = ["id", "summary", "note", "author", "created", "status", "stands"]
    list_filter = ["action", "status", "author"]
    list_select_related = ["undone_by"]
    search_fields = ["summary", "note"]

    @admin.display(boolean=True, description="In effect")
    def stands(self, decision: Decision) -> bool:
        return decision.stands

    @admin.action(description="Undo", permissions=["decide"])
    def undo(self, request: HttpRequest, chosen: QuerySet[Decision]) -> None:
        self.report(request, lambda: log.undo_all(user_of(request), chosen, _note(request)))


def _uris(request: HttpRequest, chosen: QuerySet[Candidate]) -> list[str]:
    """A ticked candidate that somebody has decided meanwhile is a conflict, though no longer in `chosen`."""
    if request.POST.get("select_across") != "1":
        chosen = Candidate.objects.filter(pk__in=request.POST.getlist(ACTION_CHECKBOX_NAME))
    return list(chosen.values_list("uri", flat=True))


def _note(request: HttpRequest) -> str:
    return request.POST.get("note", "").strip()
