from typing import Any

from django import template
from django.http import HttpRequest

from exchange.reconciliation.access import address, personal_key
from vocabularies.models import Vocabulary

register = template.Library()


@register.inclusion_tag("exchange/reconciliation/address.html")
def reconciliation_address(request: HttpRequest, vocabulary: Vocabulary) -> dict[str, Any]:
    key = personal_key(request, vocabulary.code)
    return {"address": address(request, vocabulary.code, key), "personal": bool(key)}
