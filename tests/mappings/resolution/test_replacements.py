from importlib import import_module

from django.apps import apps
from django.db import connection

from mappings.decisions.candidates import approve
from mappings.resolution.pending_terms import resolve_pending
from tests.fixtures.catalogue import ACT, KEYWORDS
from vocabularies.models import Concept
from vocabularies.signals import concepts_changed


def test_upgrading_hands_the_values_of_a_deprecated_concept_to_its_replacement(ingested):
    approve(None, [KEYWORDS + "python"])
    python = Concept.objects.filter(key="python")
    python.update(deprecated=True)
    python.get().match_keys.all().delete()
    concepts_changed.send(Concept, vocabulary=python.get().vocabulary)
    python.update(details=python.get().details | {"isReplacedBy": [ACT + "publishing"]})
    assert ingested.graph().links("c4") == {("activity", "Analysing"), ("follows", "Reading at a distance")}
    import_module("mappings.migrations.0010_replaced_concepts").mark_pending(apps, connection.schema_editor())
    resolve_pending()
    assert ("activity", "Publishing") in ingested.graph().links("c4")
