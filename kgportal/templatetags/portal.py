"""Tags and filters that every template has, with no `load`."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.core.paginator import Page
from django.http import HttpRequest
from django.templatetags.static import static
from django.utils import dateformat, timezone
from django.utils.html import format_html
from django.utils.timesince import timesince, timeuntil

from kgportal.models import Project
from kgportal.navigation import sections_for

register = template.Library()


@register.filter
def is_web_address(value: object) -> bool:
    return bool(re.fullmatch(r"https?://[^\s/\\]\S*", str(value), re.IGNORECASE))


@register.filter
def link(address: object, text: object = "") -> str:
    """`{{ uri|link }}` or `{{ uri|link:label }}`: a link for an http(s) address, else plain text."""
    if is_web_address(address):
        return format_html('<a href="{}" rel="noopener noreferrer">{}</a>', address, text or address)
    return format_html("{}", text or address or "")


@register.filter
def pairs(mapping: Mapping[Any, Any] | None) -> Iterable[tuple[Any, Any]]:
    """For loops over a mapping. In a template, `.items` would find a source or column of that name first."""
    return mapping.items() if mapping else ()


@register.filter
def number(value: object) -> str:
    """`1,234,567`, or a dash for no value."""
    if isinstance(value, int | float):
        return f"{value:,}"
    return str(value or "–")


@register.filter
def percent(part: float | None, whole: float | None = 1) -> str:
    """`{{ matched|percent:values }}` or `{{ share|percent }}`. Only all is 100%, and only none is 0%."""
    if not whole or not isinstance(part, int | float):
        return "–"
    share = 100 * part / whole
    return "<1%" if 0 < share < 1 else f"{math.floor(share) if 99 < share < 100 else round(share)}%"


@register.filter
def ago(moment: datetime | None) -> str:
    """`3 hours ago` or `in 2 days`, with the exact time as a tooltip."""
    if not moment:
        return "never"
    elapsed = timezone.now() - moment
    if abs(elapsed) < timedelta(minutes=1):
        text = "just now" if elapsed > -timedelta(seconds=1) else "within a minute"
    elif elapsed > timedelta():
        text = f"{timesince(moment, depth=1)} ago"
    else:
        text = f"in {timeuntil(moment, depth=1)}"
    exact = dateformat.format(timezone.localtime(moment), "j M Y, H:i:s T")
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, text)


@register.simple_tag
def icon(name: str) -> str:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("kgportal/icons.svg"), name
    )


@register.inclusion_tag("partials/coverage.html")
def coverage(
    matched: int, total: int, label: str = "Coverage", intended: int | None = None
) -> dict[str, Any]:
    """A meter with its percentage."""
    share, apart = matched / total if total else 0, None if intended == matched else intended
    return {"matched": matched, "total": total, "label": label, "share": share, "intended": apart}


@register.filter
def page_numbers(page: Page) -> Iterable[int | str]:
    return page.paginator.get_elided_page_range(page.number, on_each_side=1, on_ends=1)


@register.inclusion_tag("partials/navigation.html")
def navigation(request: HttpRequest) -> dict[str, Any]:
    return {"sections": sections_for(request)}


@register.simple_tag
def project_name() -> str:
    return Project.objects.values_list("name", flat=True).first() or ""
