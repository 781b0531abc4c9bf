from typing import Any

from django import template

from vocabularies.ready_made.actions import not_added

register = template.Library()


@register.inclusion_tag("vocabularies/ready_made/offer.html")
def offer_ready_made(then: str) -> dict[str, Any]:
    """A button for each that the portal lacks. `then` is "dashboard" to return there."""
    return {"offered": not_added(), "then": then}
