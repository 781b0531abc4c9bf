from collections.abc import Collection
from typing import Any

from django.dispatch import receiver

from mappings.history import kinds
from mappings.signals import keyword_rules_changed

kinds.register("posting", "exchange.marketplace.postings.Postings")


@receiver(keyword_rules_changed)
def follow_rules(keys: Collection[str] | None, **signal: Any) -> None:
    from exchange.marketplace import postings

    postings.follow_rules(keys)
