"""A run that brings many terms resolves them as it stores them."""

from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from ingest.runs import resolution, terms
from mappings.models import Decision, Link, Term
from mappings.resolution.terms import store_terms
from vocabularies.models import Concept


def stored():
    columns = ("field__name", "text", "key", "uses", "state", "tier", "rule__value", "choices")
    links = Link.objects.values_list("term__field__name", "term__text", "concept__uri", "property__name")
    return sorted(Term.objects.values_list(*columns), key=repr), sorted(links)


@pytest.fixture
def many(monkeypatch):
    def begin():
        monkeypatch.setattr(terms, "MANY", 1)
        monkeypatch.setattr(terms, "FEWEST_PER_TRANSACTION", 2)

    return begin


def test_they_come_out_as_when_they_are_resolved_afterwards(catalogue, many, monkeypatch):
    catalogue.load()
    with transaction.atomic():
        catalogue.ingest()
        expected = stored(), catalogue.graph(), catalogue.awaiting()
        transaction.set_rollback(True)
    assert {row[4] for row in expected[0][0]} == {"mapped", "candidate", "ignored", "ambiguous"}
    many()
    monkeypatch.delattr(resolution, "resolve_terms")
    catalogue.ingest()
    assert (stored(), catalogue.graph(), catalogue.awaiting()) == expected


def test_a_run_that_a_strict_field_fails_has_made_no_candidate(catalogue, many):
    catalogue.edit("sources/courses.yaml", "table: activities}", "table: activities, unmatched: fail}")
    catalogue.load()
    many()
    assert "matches nothing" in catalogue.ingest(status="failed").error
    assert not Concept.objects.filter(status="candidate").exists()


@pytest.mark.parametrize(("minutes_ago", "largest"), [(1, 1), (60, 2)])
def test_transactions_are_shorter_while_curators_decide(
    catalogue, curator, many, monkeypatch, minutes_ago, largest
):
    def store(field, ids, **options):
        sizes.append(len(ids))
        store_terms(field, ids, **options)

    catalogue.load()
    Decision.objects.create(user=curator, created=timezone.now() - timedelta(minutes=minutes_ago))
    many()
    sizes = []
    monkeypatch.setattr(terms, "AMONG_CURATORS", 1)
    monkeypatch.setattr(terms, "store_terms", store)
    catalogue.ingest()
    assert (max(sizes), sum(sizes)) == (largest, Term.objects.count())
