"""A planned version's differences, as the texts that its page shows."""

from collections.abc import Mapping

from vocabularies.skos import tiers
from vocabularies.skos.data import ConceptData
from vocabularies.versions import VersionPlan

KINDS = ("removed", "deprecated", "relabelled", "moved", "added", "edited")


def described(plan: VersionPlan, labels: Mapping[str, str]) -> dict[str, list[dict[str, str]]]:
    """`labels` names the concepts that others link to, by URI."""

    def named(uris: list[str]) -> str:
        return ", ".join(labels.get(uri, uri) for uri in uris)

    def change(kind: str, new: ConceptData) -> tuple[str, str]:
        old = plan.before.get(new.uri, new)
        if kind == "relabelled":
            return _labels_only_in(old, new), _labels_only_in(new, old)
        if kind == "moved":
            return named(old.broader) or "the top", named(new.broader) or "the top"
        if kind == "edited":
            names = [n for n in sorted(old.details | new.details) if old.details.get(n) != new.details.get(n)]
            return "", ", ".join(names + ["deprecated"] * (old.deprecated != new.deprecated))
        if kind == "added":
            return "", f"under {named(new.broader)}" if new.broader else ""
        successors = new.details.get("isReplacedBy")
        return "", f"replaced by {named(successors)}" if successors else ""

    return {
        kind: [
            {"uri": each.uri, "label": each.label, "was": was, "now": now}
            for each in concepts
            for was, now in [change(kind, each)]
        ]
        for kind, concepts in plan.differences().items()
    }


def new_labels(plan: VersionPlan) -> dict[str, str]:
    """By the key of each label or synonym that a concept gains, that concept's label."""
    return {
        key: concept.label
        for uri, concept in plan.after.items()
        for key in _keys(concept) - (_keys(plan.before[uri]) if uri in plan.before else set())
    }


def _keys(concept: ConceptData) -> set[str]:
    labels = (tiers.PREFERRED, tiers.ALTERNATIVE, tiers.DECODED)
    return {each.key for each in tiers.entries_of(concept) if each.kind in labels}


def _labels_only_in(one: ConceptData, other: ConceptData) -> str:
    theirs = other.details.get("prefLabel", {})
    return ", ".join(
        f"{text} ({language})" if language else text
        for language, texts in one.details.get("prefLabel", {}).items()
        for text in texts
        if text not in theirs.get(language, ())
    )
