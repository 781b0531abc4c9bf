"""The edits that put a vocabulary's problems right."""

from collections.abc import Sequence

from curation.cleaning.kept_links import edits_keeping_links
from curation.sheet.kinds import Answer, Plan, Row
from kgportal.errors import PortalError
from mappings.history.log import Edits, combined
from mappings.own_concepts.draft import Draft
from vocabularies.models import StoredFinding
from vocabularies.quality.findings import Fix

LEAVE = "leave"
# Labels come before merges, which copy them. What goes does so before anything is merged into it.
_ORDER = ("remove", "label", "deprecate", "delete", "reject", "merge", "move")


def dismissed(rows: Sequence[Row]) -> Edits:
    left = (row for row in rows if row.answer.action == LEAVE)
    return {"dismissal": {row.key: {"about": f"“{row.subject}”. {row.reason}"} for row in left}}


def plan_fixes(rows: Sequence[Row]) -> Plan:
    """Each row is `about` its finding."""
    fixing = sorted(
        (row for row in rows if row.answer.action != LEAVE), key=lambda row: _ORDER.index(row.answer.action)
    )
    draft = Draft(uri for row in fixing for uri in (*row.about.concepts, *row.answer.concepts))
    refused = {}
    for row in fixing:
        try:
            _fix(draft, row.about, row.answer)
        except PortalError as error:
            refused[row.key] = str(error)
    return Plan(combined(edits_keeping_links(draft), dismissed(rows)), refused)


def _fix(draft: Draft, finding: StoredFinding, answer: Answer) -> None:
    uri, fix = finding.concepts[0], Fix(**finding.fix)
    match answer.action:
        case "remove":
            _remove(draft, uri, fix)
        case "label":
            _label(draft, uri, fix, answer.label)
        case "deprecate":
            draft.deprecate(uri)
        case "delete" | "reject":
            draft.delete(uri, reject=answer.action == "reject" or finding.kind == "junk")
        case "merge":
            if answer.concepts != (uri,):
                draft.merge([uri], answer.concepts[0])
            elif finding.kind == "duplicate":  # The curator has turned the pair round.
                draft.merge([fix.concept], uri)
            else:
                raise PortalError("A concept cannot be merged into itself.")
        case "move":
            homes = {draft.state(each)["vocabulary"] for each in (uri, *answer.concepts)}
            if len(homes) > 1:
                raise PortalError("A parent must be in the same vocabulary. Align the two instead.")
            draft.add(uri, "broader", answer.concepts)


def _remove(draft: Draft, uri: str, fix: Fix) -> None:
    if not fix.old:
        raise PortalError("This problem has no link or label to remove.")
    draft.remove(uri, fix.property, [fix.old], fix.language)


def _label(draft: Draft, uri: str, fix: Fix, text: str) -> None:
    if fix.property == "altLabel" and fix.action == "label":
        # The old text stays as a hidden label, since values may spell it.
        draft.remove(uri, "altLabel", [fix.old], fix.language)
        draft.add(uri, "hiddenLabel", [fix.old], fix.language)
        if text not in draft.values(uri, "prefLabel", fix.language):
            draft.remove(uri, "hiddenLabel", [text], fix.language)
            draft.add(uri, "altLabel", [text], fix.language)
        return
    language = fix.language if fix.property == "prefLabel" else "en"
    others = set(draft.values(uri, "prefLabel", language)) - {text, fix.old}
    draft.relabel(uri, text, language)
    if fix.property == "prefLabel":
        draft.remove(uri, "hiddenLabel", others, language)
        draft.add(uri, "altLabel", others, language)
