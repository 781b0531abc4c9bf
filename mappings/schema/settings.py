"""The project's name, base IRI and prefixes, changed as a decision."""

import re
from collections.abc import Collection, Mapping

from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project, Role, User
from kgportal.text import clean
from mappings.history.kinds import Kind, State
from mappings.history.log import decide_if_changed
from mappings.history.optimistic_lock import as_seen
from mappings.models import Decision
from mappings.schema.edits import MODELS
from mappings.schema.spec import NOUNS
from vocabularies.skos.data import is_uri

SUBJECT = "settings"
LONGEST = 200
_PREFIX = re.compile(r"[^\s:]{1,200}")


def save_settings(
    user: User | None, name: str, base_iri: str, prefixes: dict[str, str], seen: str, note: str = ""
) -> Decision | None:
    if not 0 < len(name := clean(name)) <= LONGEST:
        raise PortalError(f"A project's name has 1 to {LONGEST} characters.")
    for iri in (base_iri, *prefixes.values()):
        if not is_uri(iri) or len(iri) > LONGEST:
            raise PortalError(
                f"'{iri}' is not an IRI of up to {LONGEST} characters, such as https://example.org/."
            )
    for prefix in prefixes:
        if not _PREFIX.fullmatch(prefix):
            raise PortalError(f"'{prefix}' cannot be a prefix. Use one word with no colon, such as schema.")
    state = {"name": name, "base_iri": base_iri, "prefixes": prefixes}
    with Project.lock():
        as_seen("project", SUBJECT, seen)
        return decide_if_changed(
            user, "settings", "Change the project's settings", {"project": {SUBJECT: state}}, note
        )


class ProjectSettings(Kind):
    replayed = False
    role = Role.ADMIN

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        project = Project.get()
        return {SUBJECT: {"name": project.name, "base_iri": project.base_iri, "prefixes": project.prefixes}}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        state = states[SUBJECT]
        for prefix in Project.get().prefixes.keys() - state["prefixes"].keys():
            for section, model in MODELS.items():
                if using := model.objects.filter(iri__startswith=f"{prefix}:").first():
                    raise ConflictError(
                        f"The IRI of the {NOUNS[section]} {using} needs the prefix '{prefix}'."
                    )
        Project.objects.update(name=state["name"], base_iri=state["base_iri"], prefixes=state["prefixes"])

    def name(self, subject: str) -> str:
        return "the project's settings"

    def describe(self, state: State) -> str:
        return state["name"] or "unnamed"
