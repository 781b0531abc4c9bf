from collections.abc import Collection
from typing import Any

from django.dispatch import receiver

from mappings.signals import keyword_rules_changed


@receiver(keyword_rules_changed)
def follow_rules(keys: Collection[str] | None, **signal: Any) -> None:
    from exchange.marketplace import postings

    postings.follow_rules(keys)
