"""Rows, families and ticks as the templates show them."""

import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import floor
from statistics import fmean
from typing import Any

from django.utils.html import format_html, format_html_join

from curation.sheet.answers import concepts_named, digest, id_of
from curation.sheet.contents import Contents
from curation.sheet.drafts import Marks, answer_of, as_marked, is_ticked, rule_for
from curation.sheet.kinds import Answer, Detail, Row, Sheet
from curation.sheet.listing import by_family
from curation.sheet.marking import rule_version
from curation.sheet.record_picker import record_names
from ingest.graph.links import record_url
from mappings.suggestions.confidence import strength_of
from vocabularies.models import Concept

THRESHOLDS = (95, 90, 80, 70, 60)
_SHORT_ID = 20
_INLINE = 3
"""How many alternatives a row shows. The editor has them all."""


class Wording:
    """Answers as HTML. It is built here, since a page has hundreds and an included template is slow."""

    def __init__(self, sheet: Sheet, answers: Sequence[Answer]) -> None:
        self.actions, self.concepts = sheet.action_named, concepts_named(answers)
        self.records = record_names({answer.record for answer in answers if answer.record})
        self._names = Counter(self.records.values())

    def whole(self, answer: Answer) -> str:
        action = self.actions[answer.action]
        return format_html(
            '<span class="verb {}">{}</span> {}{}{}{}',
            action.name,
            action.label,
            format_html_join(" ", "{}", ((self._chip(uri),) for uri in answer.concepts)),
            format_html(" as “<strong>{}</strong>”", answer.label) if answer.label else "",
            format_html_join(" ", '<span class="raw">{}</span>', ((part,) for part in answer.parts)),
            self._record(answer.record) if answer.record else "",
        )

    def buttons(self, keys: Mapping[Answer, str], current: Answer) -> str:
        """The current one is only hidden, since its key may be pressed while a change is on its way."""
        return format_html_join(
            "",
            '<button type="button" class="small {0}" tabindex="-1" data-key="{1}" data-answer="{2}" '
            'title="{3}"{4}><kbd>{1}</kbd><span>{5}</span></button>',
            (
                (
                    "concept" * bool(each.concepts or each.record),
                    key,
                    json.dumps(each._asdict()),
                    self._hint(each),
                    " hidden" * (each == current or (key == "0" and not any(each[1:]))),
                    self._short(each, current),
                )
                for each, key in keys.items()
            ),
        )

    def _short(self, answer: Answer, beside: Answer) -> str:
        """For a button. Concepts speak for themselves where only one action takes any."""
        if answer.record:
            name = self.records.get(answer.record, answer.record)
            return answer.record if self._names[name] > 1 else name
        action = self.actions[answer.action]
        labels = [str(self.concepts.get(uri, uri)) for uri in answer.concepts]
        options = " + ".join([*labels, *answer.parts, *filter(None, [answer.label])])
        alone = sum("concepts" in each.options for each in self.actions.values()) == 1
        if labels and (alone or answer.action == beside.action):
            return options
        return f"{action.label} {options}".strip()

    def _hint(self, answer: Answer) -> str:
        concepts = [_about(self.concepts[uri]) for uri in answer.concepts if uri in self.concepts]
        return "\n".join([*concepts, *answer.parts, answer.label or answer.record]).strip()

    def _record(self, id: str) -> str:
        if (name := self.records.get(id)) is None:
            return format_html('<span class="chip deprecated">{}</span>', id)
        chip = '<a class="chip" href="{}" title="{}" tabindex="-1">{} <small>{}</small></a>'
        return format_html(chip, record_url(id), id, name, id * (id != name and len(id) <= _SHORT_ID))

    def _chip(self, uri: str) -> str:
        if (concept := self.concepts.get(uri)) is None:
            return format_html('<span class="chip deprecated">{}</span>', uri)
        return format_html(
            '<a class="chip{}" href="{}" title="{}" tabindex="-1">{} <small>{}</small></a>',
            " candidate" if concept.candidate else " deprecated" * concept.retired,
            concept.get_absolute_url(),
            _about(concept),
            concept,
            "candidate" if concept.candidate else concept.vocabulary.code,
        )


def _about(concept: Concept) -> str:
    definition = f": {concept.definition[:300]}" if concept.definition else ""
    return f"{concept} ({concept.vocabulary.code}:{concept.code}){definition}"


@dataclass
class Display:
    sheet: Sheet
    contents: Contents
    found: Sequence[Row]
    """The rows that the filters find."""
    marks: Marks

    @cached_property
    def ticked(self) -> list[Row]:
        return [row for row in self.contents.rows if row.key in self._ticked_keys]

    @cached_property
    def _ticked_keys(self) -> set[str]:
        return {key for key, mark in self.marks.items() if mark.ticked}

    def totals(self) -> dict[str, Any]:
        """For the bars above and below the rows."""
        ticked = [mark for mark in self.marks.values() if mark.ticked]
        rules = sum(bool(mark.rule_of) for mark in ticked)
        unticked = sorted(row.confidence for row in self.found if row.key not in self._ticked_keys)
        counts = {least: len(unticked) - bisect_left(unticked, least / 100) for least in THRESHOLDS}
        return {
            "rows": len(self.contents.rows),
            "found": len(self.found),
            "found_ticked": len(self.found) - len(unticked),
            "ticked": len(self.ticked),
            "changed": sum(mark.changed for mark in ticked),
            "rules": rules,
            "gone": len(ticked) - rules - len(self.ticked),
            "uses": sum(row.uses or 0 for row in self.ticked),
            "all_uses": sum(row.uses or 0 for row in self.contents.rows),
            "thresholds": counts.items(),
            "marked": bool(self.marks),
        }

    def groups(self, page: Sequence[Row]) -> list[dict[str, Any]]:
        """The rows of a page: each family's under its heading, and runs of other rows under none."""
        details = self.sheet.details(page)
        members = by_family(self.found)
        names = {row.family for row in page if len(self.contents.families.get(row.family, ())) > 1}
        answers = [answer_of(row, self.marks) for row in page] + [row.answer for row in page]
        answers += [each for detail in details.values() for each in detail.alternatives]
        commonest = {name: self._commonest(members[name]) for name in names}
        rules = {name: rule_for(self.sheet, self.contents.families[name], self.marks) for name in names}
        answers += [answer for answer, _ in commonest.values()] + [
            rule.answer for rule in rules.values() if rule
        ]
        wording = Wording(self.sheet, answers)
        groups: list[dict[str, Any]] = []
        for row in page:
            name = row.family if row.family in names else ""
            if not groups or groups[-1]["name"] != name:
                family = name and self._family(members[name], *commonest[name], rules[name], wording)
                groups.append({"name": name, "family": family, "rows": []})
            groups[-1]["rows"].append(self._row(row, details.get(row.key) or Detail(), wording))
        return groups

    def _commonest(self, rows: Sequence[Row]) -> tuple[Answer, int]:
        return Counter(answer_of(row, self.marks) for row in rows).most_common(1)[0]

    def _family(
        self, rows: Sequence[Row], answer: Answer, count: int, rule: Row | None, wording: Wording
    ) -> dict[str, Any]:
        ticked = sum(is_ticked(row, self.marks) for row in rows)
        actions = Counter(answer_of(row, self.marks).action for row in rows).most_common()
        shown = {
            "id": f"f{digest(rows[0].family, size=8)}",
            "size": len(rows),
            "ticked": ticked,
            "uses": sum(row.uses or 0 for row in rows),
            "percent": _percent(fmean([row.confidence for row in rows])),
            "answer": wording.whole(answer) if count == len(rows) else "",
            "actions": actions,
            "buttons": wording.buttons(self._plain(), answer if count == len(rows) else Answer("")),
            "rule": None,
        }
        if rule:
            taken = is_ticked(rule, self.marks)
            shown["rule"] = {
                "pattern": rule.subject,
                "answer": wording.whole(rule.answer),
                "version": rule_version(rule),
                "ticked": taken,
                "reach": self.sheet.reach(rule, as_marked(self.ticked, self.marks)) if taken else (),
            }
        return shown

    def _row(self, row: Row, detail: Detail, wording: Wording) -> dict[str, Any]:
        mark, answer = self.marks.get(row.key), answer_of(row, self.marks)
        numbered = [row.answer, *(each for each in dict.fromkeys(detail.alternatives) if each != row.answer)]
        plain = self._plain(row.actions)
        # Each keeps its number, whichever is the current answer.
        others = [each for each in numbered[1:] if each not in plain][:_INLINE]
        suggested = {each: str(number) for number, each in enumerate([row.answer, *others])}
        for_editor = {
            "answer": answer._asdict(),
            "actions": row.actions,
            "prefer": list(detail.prefer),
            "type": detail.record_type,
            "parts": list(answer.parts or row.answer.parts or detail.parts),
            "concepts": {
                uri: str(wording.concepts[uri])
                for each in (answer, *numbered)
                for uri in each.concepts
                if uri in wording.concepts
            },
        }
        return {
            "id": id_of(row),
            "subject": row.subject if len(row.subject) <= 400 else f"{row.subject[:400]}…",
            "property": row.property,
            "uses": "" if row.uses is None else f"{row.uses:,}",
            "reason": row.reason if answer == row.answer else "",
            "url": detail.url,
            "evidence": detail.evidence,
            "held": detail.held,
            "seen": digest(answer),
            "ticked": mark is not None and mark.ticked,
            "note": "" if mark is None or answer == row.answer else "yours" if mark.changed else "as ticked",
            "answer": wording.whole(answer),
            "percent": str(_percent(row.confidence)),
            "band": strength_of(row.confidence),
            "buttons": wording.buttons(plain, answer),
            "suggested": wording.buttons(suggested, answer),
            "editor": json.dumps(for_editor),
        }

    def _plain(self, allowed: Sequence[str] = ()) -> dict[Answer, str]:
        """The actions that need no option, each with its key."""
        return {
            Answer(action.name): action.key
            for action in self.sheet.actions
            if not action.needs and (not allowed or action.name in allowed)
        }


def _percent(confidence: float) -> int:
    """Rounded down, so that what shows as 90% is among "90% or more"."""
    return floor(confidence * 100 + 1e-9)
