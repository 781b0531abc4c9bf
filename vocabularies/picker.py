"""The concept picker, as form fields. Its script is on every page, so it also works in swapped content."""

from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.urls import reverse

from vocabularies.lookup import find_concepts
from vocabularies.matching import match
from vocabularies.models import Concept


def _as_list(value: Any) -> list[Any]:
    return [each for each in ([value] if isinstance(value, str | Concept) else value or ()) if each]


class ConceptPicker(forms.Widget):
    """Submits a URI for each chosen concept, and fires `change` when the choice changes.

    Its value is a concept, a URI or a list of either. Concepts that come with their vocabulary cost no query.
    """

    template_name = "vocabularies/picker/widget.html"

    def __init__(
        self,
        attrs: dict[str, Any] | None = None,
        *,
        multiple: bool = False,
        vocabularies: Collection[int] | None = None,
        prefer: Collection[int] = (),
        candidates: bool = False,
    ) -> None:
        super().__init__({"placeholder": "Search by label, synonym or code"} | (attrs or {}))
        self.multiple, self.candidates = multiple, candidates
        self.vocabularies, self.prefer = vocabularies, prefer

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        context = super().get_context(name, None, attrs)
        values = _as_list(value)
        found = self.find([each for each in values if isinstance(each, str)])
        concepts = [found.get(each, each) for each in values]
        scope = {"vocabulary": self.vocabularies or (), "prefer": self.prefer}
        options = {key: list(ids) for key, ids in scope.items()} | {"candidates": [int(self.candidates)]}
        context["widget"]["attrs"].setdefault("id", f"id_{name}")
        context["widget"] |= {
            "multiple": self.multiple,
            "url": f"{reverse('vocabularies:options')}?{urlencode(options, doseq=True)}",
            "chosen": [each for each in concepts if isinstance(each, Concept)],
            "typed": next((each for each in values if isinstance(found.get(each), str)), ""),
        }
        return context

    def find(self, references: list[str]) -> dict[str, Concept | str]:
        """The box asks for a label, so one that a single concept has will do."""
        scope = self.vocabularies or self.prefer
        found = find_concepts(references, scope)
        for text, hit in match((text for text in found if isinstance(found[text], str)), scope, "en").items():
            if len(hit.concepts) == 1:
                found[text] = Concept.objects.get(pk=hit.concepts[0])
        return found

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> list[str]:
        """Text that was typed but not chosen counts too, so that it is either understood or refused."""
        chosen = _as_list(data.getlist(name) if hasattr(data, "getlist") else data.get(name))
        typed = _as_list(data.get(f"{name}_text", "").strip())
        return chosen + typed if self.multiple else typed or chosen

    def value_omitted_from_data(self, data: Mapping[str, Any], files: Any, name: str) -> bool:
        return False

    def use_required_attribute(self, initial: Any) -> bool:
        # The text box is empty once a concept is chosen.
        return False


class ConceptField(forms.Field):
    """Cleans to a concept, or None.

    `vocabularies` limits the choice and `prefer` orders it; both hold ids, and can also be set on `widget`.
    """

    multiple = False
    widget: ConceptPicker

    def __init__(
        self,
        *,
        vocabularies: Collection[int] | None = None,
        prefer: Collection[int] = (),
        candidates: bool = False,
        **options: Any,
    ) -> None:
        picker = ConceptPicker(
            multiple=self.multiple, vocabularies=vocabularies, prefer=prefer, candidates=candidates
        )
        super().__init__(widget=picker, **options)

    def to_python(self, value: Any) -> Any:
        references = [getattr(each, "uri", each) for each in _as_list(value)]
        concepts = list(dict.fromkeys(map(self._allowed, self.widget.find(references).values())))
        if self.multiple:
            return concepts
        if len(concepts) > 1:
            raise forms.ValidationError("Choose only one concept.")
        return concepts[0] if concepts else None

    def _allowed(self, found: Concept | str) -> Concept:
        if isinstance(found, str):
            raise forms.ValidationError(f"Choose a concept from the list. {found}")
        if self.widget.vocabularies is not None and found.vocabulary_id not in self.widget.vocabularies:
            raise forms.ValidationError(
                f"'{found}' is in '{found.vocabulary.code}', which is not allowed here."
            )
        if found.candidate and not self.widget.candidates:
            raise forms.ValidationError(f"'{found}' is still a candidate. Approve it first.")
        return found

    def has_changed(self, initial: Any, data: Any) -> bool:
        return {getattr(each, "uri", each) for each in _as_list(initial)} != set(_as_list(data))


class ConceptsField(ConceptField):
    """Cleans to a list of concepts."""

    multiple = True
