"""The form that adds or edits a concept."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from kgportal.accounts.roles import requires, user_of
from kgportal.errors import PortalError
from kgportal.models import Role
from kgportal.web.forms import errors_shown_on
from mappings.history.messages import announce
from mappings.history.optimistic_lock import version_of
from mappings.own_concepts.edits import add_concept, added_concept, edit_concept
from mappings.schema.forms import EditForm
from vocabularies.concept_states import state_of, why_read_only
from vocabularies.forms import LinesField
from vocabularies.models import Concept, Vocabulary
from vocabularies.picker import ConceptsField
from vocabularies.skos.data import is_language

_PICKED = ("broader", "isReplacedBy")


class ConceptForm(EditForm):
    label = forms.CharField()
    code = forms.CharField(
        required=False, help_text="The end of its URI, for good. By default, a random one."
    )
    synonyms = LinesField(help_text="One a line. Values that spell one match this concept.")
    definition = forms.CharField(required=False, widget=forms.Textarea({"rows": 3}))
    broader = ConceptsField(required=False)
    notation = LinesField(label="Notations", help_text="Further codes, one a line.")
    exactMatch = LinesField(
        label="Exact matches", help_text="URIs of the same concept elsewhere, one a line."
    )
    closeMatch = LinesField(label="Close matches")
    deprecated = forms.BooleanField(
        required=False,
        help_text="No value matches it by itself any more. With no replacement, its rules still apply.",
    )
    isReplacedBy = ConceptsField(
        label="Replaced by",
        required=False,
        help_text="Once it is deprecated, its values, rules and corrections go to these.",
    )

    def __init__(self, vocabulary: Vocabulary, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["broader"].widget.vocabularies = [vocabulary.pk]
        self.fields["isReplacedBy"].widget.prefer = [vocabulary.pk]
        for name in ("code",) if "seen" in self.initial else ("deprecated", "isReplacedBy"):
            del self.fields[name]

    def parts(self, names: Any) -> dict[str, Any]:
        given = {name: self.cleaned_data[name] for name in names if name not in ("code", "note", "seen")}
        return given | {name: [each.uri for each in given[name]] for name in _PICKED if name in given}


@require_http_methods(["GET", "POST"])
@requires(Role.CURATOR)
def add(request: HttpRequest, code: str) -> HttpResponse:
    vocabulary = get_object_or_404(Vocabulary, code=code)
    if vocabulary.closed:
        raise PortalError(f"{vocabulary.code} is closed: it gains concepts only from a new version.")
    language = _language(request, "en")
    parents = list(vocabulary.concepts.active().filter(pk__in=request.GET.getlist("broader")))
    form = ConceptForm(vocabulary, request.POST or None, initial={"broader": parents})
    if form.is_valid():
        given = form.cleaned_data
        with errors_shown_on(form):
            made = add_concept(
                user_of(request), vocabulary, form.parts(given), language, given["code"], given["note"]
            )
            announce(request, made)
            return redirect(added_concept(made) or vocabulary)
    context = {"form": form, "vocabulary": vocabulary, "language": language, "languages": [language]}
    return render(request, "vocabularies/concept_form.html", context)


@require_http_methods(["GET", "POST"])
@requires(Role.CURATOR)
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    concept = get_object_or_404(Concept.objects.select_related("vocabulary"), pk=pk)
    if reason := why_read_only(concept):
        raise PortalError(reason)
    state = state_of(concept)
    details = state["details"]
    labels = details.get("prefLabel") or {"en": [concept.label]}
    language = _language(request, next((tag for tag in labels if concept.label in labels[tag]), "en"))
    # The picker can show only what it could have chosen. Other links stay as they are.
    usable = Concept.objects.active().select_related("vocabulary")
    linked = {"broader": state["broader"], "isReplacedBy": details.get("isReplacedBy", [])}
    picked = {
        "broader": list(usable.filter(uri__in=linked["broader"], vocabulary=concept.vocabulary)),
        "isReplacedBy": list(usable.filter(uri__in=linked["isReplacedBy"])),
    }
    initial = {
        "label": labels.get(language, [""])[0],
        "synonyms": details.get("altLabel", {}).get(language, []),
        "definition": "\r\n".join("\n\n".join(details.get("definition", {}).get(language, [])).splitlines()),
        "deprecated": concept.deprecated,
        "seen": version_of(state),
        **{name: details.get(name, []) for name in ("notation", "exactMatch", "closeMatch")},
        **picked,
    }
    form = ConceptForm(concept.vocabulary, request.POST or None, initial=initial)
    if form.is_valid():
        # Saving the form confirms the decoded code that stood in for a label.
        changed = {*form.changed_data, *(["label"] if concept.unlabelled else ())}
        parts, given = form.parts(changed), form.cleaned_data
        for name in parts.keys() & picked.keys():
            parts[name] += set(linked[name]) - {each.uri for each in picked[name]}
        with errors_shown_on(form):
            announce(
                request,
                edit_concept(user_of(request), concept, parts, language, given["seen"], given["note"]),
            )
            return redirect(concept)
    context = {"form": form, "vocabulary": concept.vocabulary, "concept": concept, "language": language}
    return render(
        request, "vocabularies/concept_form.html", context | {"languages": sorted({*labels, language})}
    )


def _language(request: HttpRequest, default: str) -> str:
    language = request.GET.get("language", default).strip().lower()
    if not is_language(language):
        raise PortalError(f"'{language}' is not a language tag, such as en or pt-BR.")
    return language
