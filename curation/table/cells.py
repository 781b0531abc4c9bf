"""The markup of the table's cells. As a template it took as long as all the rest of the page."""

from collections.abc import Collection, Sequence
from html import escape

from django.utils.safestring import SafeString

from kgportal.templatetags.portal import link
from vocabularies.models import Concept

SHOWN = 3
LONGEST = 200


def cell(kind: str, values: Sequence[str | Concept], dead: Collection[str]) -> SafeString:
    """`kind` is a heading's."""
    shown = "".join(_value(kind, value, dead) for value in values[:SHOWN])
    if len(values) > SHOWN:
        shown += f'<span class="muted nowrap">+{len(values) - SHOWN:,}</span>'
    shown = shown or '<span class="muted" role="img" aria-label="missing">–</span>'
    return SafeString(f'<td class="of-{escape(kind)}">{shown}</td>')


def _value(kind: str, value: str | Concept, dead: Collection[str]) -> str:
    text = escape(str(value)[:LONGEST])
    if isinstance(value, Concept):
        tone = " candidate" if value.candidate else " deprecated" if value.retired else ""
        return f'<span class="chip{tone}" title="{text}"><span class="truncate">{text}</span></span>'
    if kind == "url":
        badge = '<span class="badge bad">dead</span> ' if value in dead else ""
        return f'<div class="truncate">{badge}{link(value)}</div>'
    return f'<span class="badge">{text}</span>' if kind == "type" else f'<div class="clamp">{text}</div>'
