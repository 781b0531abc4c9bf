"""The wizard's first steps: setting a draft's input, profiling it, and proposing a mapping."""

from contextlib import suppress
from typing import Any

from ingest.mapper.presence import Presence
from kgportal.errors import PortalError
from kgportal.formats.documents import Document, ProblemsError
from mappings.language.spec import MappingSpec
from projects.models.drafts import Draft
from projects.wizard import drafts, samples
from projects.wizard.forms.fields import put
from projects.wizard.profiles import Profile, profile_of
from projects.wizard.properties import vocabulary_for
from projects.wizard.proposer import Proposer
from vocabularies.ready_made.actions import not_added
from vocabularies.ready_made.catalogue import ReadyMade


def set_input(draft: Draft, fetch: dict[str, Any]) -> None:
    """Fetch a sample and store the draft. While its mapping is the wizard's own, all is proposed anew."""
    changed = fetch != draft.definition.get("fetch")
    drafts.revise(draft, draft.definition | {"fetch": fetch})
    fetched = samples.fetched_for(draft)
    if changed and draft.proposed:
        draft.name, options = drafts.name_for(fetch), {}
        with suppress(PortalError):  # The preview says what is wrong, beside the options that can mend it.
            options = samples.proposed_options(fetched)
        set_read_options(draft, options)
    else:
        drafts.store(draft)


def set_read_options(draft: Draft, read: dict[str, Any]) -> None:
    definition = draft.definition
    put(definition, "read", read)
    drafts.revise(draft, definition)
    if draft.proposed:
        with suppress(PortalError):
            propose(draft)
    drafts.store(draft)


def look_again(draft: Draft) -> None:
    """After a vocabulary was added. While the mapping is the wizard's own, it is proposed anew."""
    draft.profile = None
    set_read_options(draft, draft.definition.get("read", {}))


def offers(profile: Profile) -> list[tuple[ReadyMade, list[tuple[str, float]]]]:
    """The ready-made vocabularies that the portal lacks, each with the columns and shares that it knows."""
    fits = [(column.name, *column.ready_made) for column in profile.columns if column.ready_made]
    found = [
        (made, [(column, share) for column, name, share in fits if name == made.name]) for made in not_added()
    ]
    return [(made, columns) for made, columns in found if columns]


def look(draft: Draft) -> Profile:
    """The profile of the input. The draft keeps it, but its revision stays: no form depends on it."""
    if draft.profile is None:
        sample = samples.sample_of(draft, [] if draft.proposed else _headers_of(draft))
        options = samples.reading_options(draft, samples.fetched_for(draft))
        draft.profile = profile_of(sample, options).model_dump()
        same = Draft.objects.filter(pk=draft.pk, revision=draft.revision, text=draft.text)
        same.update(landing=draft.landing, profile=draft.profile)
    return Profile.model_validate(draft.profile)


def propose(draft: Draft, start: str = "", end: str = "") -> None:
    """Replace the draft's mapping with a proposed one; given two columns, with edges between them."""
    old, proposer = draft.definition, Proposer(look(draft))
    records = samples.reading_options(draft, samples.fetched_for(draft)).records or ""
    if start or end:
        columns = {each.name: each for each in proposer.profile.columns}
        if start == end or not ({start, end} <= columns.keys() and (code := vocabulary_for(columns[end]))):
            raise PortalError("Choose two different columns, the second with the values of a vocabulary.")
        mapping = proposer.edges_to_concepts(columns[start], columns[end], code)
    else:
        mapping = proposer.mapping(draft.name, records)
    draft.additions = proposer.additions
    settings = {key: value for key, value in old.items() if key not in drafts.mapping_in(old)}
    draft.definition, draft.proposed = settings | mapping, True


def use_column(draft: Draft, name: str) -> None:
    """Have a column fill the property that suits it, in the first entry that has one node per row."""
    definition, proposer = draft.definition, Proposer(look(draft))
    column = next((each for each in proposer.profile.columns if each.name == name), None)
    node = next((each for each in definition.get("nodes", {}).values() if not each.get("for_each")), None)
    if column is None or node is None:
        raise PortalError(f"There is no column '{name}', or no node entry to take it.")
    proposer.additions |= draft.additions
    proposer.fill(node, column)
    draft.additions = proposer.additions
    drafts.revise(draft, definition)


def _headers_of(draft: Draft) -> list[str]:
    """The columns that the mapping names, by which a reader finds the header and the sheet."""
    spec = _spec_of(draft)
    return list(Presence(spec).headers) if spec else []


def columns_used(draft: Draft) -> set[str] | None:
    """As the profile spells them. None while the mapping is too unfinished to tell."""
    if (spec := _spec_of(draft)) is None or draft.profile is None:
        return None
    named = set()
    for use in spec.column_uses():
        rest = use.within.reach(use.column) if use.within else None
        holder = use.within.column if use.within else None
        named |= {use.column} if rest is None else {f"{holder}{rest}", f"{holder}[]{rest}"}
    folded = {name.strip().casefold() for name in named}
    return {each["name"] for each in draft.profile["columns"] if each["name"].strip().casefold() in folded}


def _spec_of(draft: Draft) -> MappingSpec | None:
    with suppress(ProblemsError):
        return Document(drafts.mapping_in(draft.definition)).read_as(MappingSpec)
    return None
