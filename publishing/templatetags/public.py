from typing import Any

from django import template
from django.utils.html import json_script
from django.utils.safestring import mark_safe

from publishing.public.addresses import concept_address, record_address

register = template.Library()
register.filter(concept_address)
register.filter(record_address)


@register.filter
def json_ld(data: dict[str, Any]) -> str:
    return mark_safe(json_script(data).replace("application/json", "application/ld+json", 1))


@register.filter
def in_words(name: str) -> str:
    """`taught_by` gives `Taught by`."""
    words = name.replace("_", " ").replace("-", " ")
    return words[:1].upper() + words[1:]
