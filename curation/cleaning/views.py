"""Suggested parents, on a concept's page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from curation.cleaning.parents import orphans, suggest_parents, tree_of
from kgportal.accounts.roles import requires, user_of
from kgportal.models import Role
from mappings.history.messages import announce
from mappings.own_concepts.structure import move_concepts
from vocabularies.models import Concept


@require_http_methods(["GET", "POST"])
@requires(Role.CURATOR)
def parents(request: HttpRequest, pk: int) -> HttpResponse:
    concept = get_object_or_404(Concept.objects.select_related("vocabulary"), pk=pk)
    vocabulary = concept.vocabulary
    if request.method == "POST":
        parent = get_object_or_404(vocabulary.concepts.active(), uri=request.POST.get("parent", ""))
        announce(request, move_concepts(user_of(request), [concept.uri], [parent.uri]))
        return redirect(concept)
    found = (
        suggest_parents(vocabulary, [concept], tree_of(vocabulary))[0]
        if orphans(vocabulary).filter(pk=pk)
        else []
    )
    return render(request, "curation/cleaning/parents.html", {"concept": concept, "suggestions": found})
