"""Creating a record that no source has."""

from collections.abc import Mapping, Sequence
from secrets import token_hex

from django.utils.text import slugify

from curation.records.baselines import with_baseline
from curation.records.corrections import checked_values, of_many, property_named, typed, types_taking
from curation.records.override_changes import KIND, subject_of
from ingest.graph.index.upkeep import catch_up
from ingest.graph.overrides import Aspect
from ingest.graph.part import Part
from ingest.store.parts import LONGEST_ID
from kgportal.errors import ConflictError, PortalError, did_you_mean
from kgportal.models import Project, User
from mappings.decisions.wording import listing
from mappings.history.kinds import State
from mappings.history.log import decide
from mappings.models import NAME, Decision
from vocabularies.term_ids import term_uris


def create_record(
    user: User | None,
    type: str,
    name: str,
    id: str = "",
    values: Mapping[str, Sequence[str]] | None = None,
    note: str = "",
) -> tuple[Decision, str]:
    """The decision, and the record's id. Its name and values are stored as corrections of nothing."""
    if not (name := typed(name)):
        raise PortalError("A record needs a name.")
    id = _checked_id(typed(id) or f"curated:{slugify(name)[:60] or 'record'}-{token_hex(3)}")
    catch_up(seconds=2)
    with Project.lock():
        part = Part([id])
        types = [each for each, declared in part.fusion.schema.types.items() if declared.active]
        if type not in types:
            raise PortalError(f"There is no type '{type}'.{did_you_mean(type, types)}")
        if existing := part.node(id):
            raise ConflictError(f"The record {listing([existing.name])} already has the id {listing([id])}.")
        states: dict[str, State] = {subject_of(id, Aspect.CREATED): type}
        for key, given in {**(values or {}), NAME: [name]}.items():
            if type not in types_taking(part.fusion.schema, property := property_named(key)):
                raise PortalError(f"A {type} does not have the property {key}.")
            if texts := checked_values(property, given):
                state = of_many(set(texts), set()) if property.many else {"value": min(texts)}
                states[subject_of(id, Aspect.VALUE, key)] = with_baseline(state, (id,), [])
        return decide(user, "create", f"Create the {type} {listing([name])}", {KIND: states}, note), id


def _checked_id(id: str) -> str:
    if not id.isprintable() or len(id.encode()) > LONGEST_ID:
        raise PortalError(f"An id is one line of at most {LONGEST_ID:,} bytes.")
    # An ontology's term is one record, under its URI.
    return term_uris({id}).get(id, id)
