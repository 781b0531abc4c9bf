"""The keyword vocabulary, and the properties `name` and `keyword`, which every portal has."""

from typing import Any

from django.apps import apps as installed_apps
from django.apps.registry import Apps

from mappings.models import KEYWORD, NAME
from vocabularies.models import KEYWORD_VOCABULARY


def create_builtins(apps: Apps = installed_apps, **signal: Any) -> None:
    """Runs after `migrate` and `flush`, so that an emptied database has them again."""
    try:
        vocabulary, property, table = (
            apps.get_model(name).objects
            for name in ("vocabularies.Vocabulary", "mappings.Property", "mappings.Table")
        )
    except LookupError:  # Migrated back to before these models.
        return
    keywords, _ = vocabulary.get_or_create(code=KEYWORD_VOCABULARY, defaults={"title": "Keywords"})
    property.get_or_create(name=NAME)
    keyword, _ = property.get_or_create(name=KEYWORD, defaults={"kind": "concept", "many": True})
    keyword.vocabularies.add(keywords)
    table.get_or_create(property=keyword, defaults={"name": f"@{KEYWORD}"})
