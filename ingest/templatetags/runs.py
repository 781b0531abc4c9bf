"""What the pages of runs and the dashboard share."""

from collections import Counter
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django import template

register = template.Library()

STATES = {
    "matched": "matched",
    "elsewhere": "matched outside the intended vocabulary",
    "candidates": "candidates",
    "waiting": "ambiguous or unmatched",
    "ignored": "ignored",
}


@register.filter
def duration(span: timedelta | None) -> str:
    if span is None:
        return "–"
    minutes, seconds = divmod(span.total_seconds(), 60)
    if minutes >= 60:
        return f"{minutes // 60:.0f} h {minutes % 60:.0f} min"
    return f"{minutes:.0f} min {int(seconds)} s" if minutes else f"{seconds:.1f} s"


@register.inclusion_tag("ingest/runs/partials/bar.html")
def coverage_bar(coverage: Mapping[str, Any]) -> dict[str, Any]:
    """How the values of a field or a source resolve, as one stacked bar."""
    parts, start = [], 0.0
    # The runs of 0.1.0 did not count these apart.
    own = (
        coverage["intended"]
        if isinstance(coverage, Counter)
        else coverage.get("intended", coverage["matched"])
    )
    counts = {**coverage, "matched": own, "elsewhere": coverage.get("matched", 0) - own}
    for state, label in STATES.items():
        if count := counts.get(state):
            width = 100 * count / coverage["values"]
            parts.append({"state": state, "text": f"{count:,} {label}", "x": start, "width": width})
            start += width
    return {"parts": parts, "label": ", ".join(str(part["text"]) for part in parts) or "No values"}
