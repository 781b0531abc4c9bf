"""Importing a file's mappings as one decision."""

from dataclasses import replace
from typing import NamedTuple

from exchange.sssom import attribution
from exchange.sssom.plans import KEYWORDS, ImportPlan, plan_for
from exchange.sssom.reader import Claim, read_claims
from kgportal.errors import ConflictError
from kgportal.models import Project, User
from mappings.history.kinds import State
from mappings.history.log import decide_if_changed
from mappings.models import Decision
from vocabularies.models import Concept


class MappingFile(NamedTuple):
    name: str
    data: bytes
    table: str = KEYWORDS
    subjects: str = "label"
    metadata: bytes = b""
    """The content of its external metadata file."""
    encoding: str = ""

    def read(self) -> tuple[list[Claim], list[str]]:
        return read_claims(self.name, self.data, self.subjects, self.metadata, self.encoding)


def preview(upload: MappingFile) -> ImportPlan:
    claims, remarks = upload.read()
    return replace(plan_for(claims, upload.table), remarks=remarks)


def import_mappings(
    user: User | None, upload: MappingFile, *, note: str = "", seen: str | None = None
) -> tuple[ImportPlan, Decision | None]:
    """Apply the rows that can apply. `seen` is the version of the plan that the user agreed to."""
    claims, remarks = upload.read()
    with Project.lock():
        plan = replace(plan_for(claims, upload.table), remarks=remarks)
        if seen is not None and seen != plan.version:
            raise ConflictError("Somebody has decided some of this since the summary was made.")
        if not plan.changes:
            return plan, None
        Concept.objects.bulk_create(plan.candidates, batch_size=1000)
        edits: dict[str, dict[str, State]] = {
            "table": dict.fromkeys(plan.tables, True),
            attribution.KIND: plan.attributions,
        }
        for change in plan.changes:
            edits.setdefault(change.kind, {})[change.subject] = change.after
        return plan, decide_if_changed(user, "import", f"Import {upload.name}: {plan}", edits, note)
