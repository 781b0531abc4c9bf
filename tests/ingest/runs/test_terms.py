"""A run that brings many terms resolves them as it stores them."""

from datetime import timedelta
from threading import current_thread

import pytest
from django.db import transaction
from django.utils import timezone

from ingest.models import Run
from ingest.runs import counting_ahead, resolution, terms
from ingest.runs.candidate_log import NewLog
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


def test_a_worker_that_is_never_idle_stores_terms_after_each_part(catalogue, many, settings, monkeypatch):
    def store(field, ids, **options):
        doing.append(Run.objects.get().doing)
        store_terms(field, ids, **options)

    catalogue.load()
    many()
    settings.KGPORTAL_PART_ROWS, doing = 2, []
    monkeypatch.setattr(terms, "MOST_PER_TRANSACTION", 1)
    monkeypatch.setattr(terms, "store_terms", store)
    monkeypatch.setattr("ingest.runs.staging.ahead", lambda items, meanwhile: items)
    catalogue.ingest()
    assert (doing[0], doing[-1]) == ("Reading", "Storing")


@pytest.mark.django_db(transaction=True)
def test_a_large_runs_log_is_found_on_a_second_connection(catalogue, monkeypatch):
    def found(run):
        threads.append(current_thread())
        return NewLog(run)

    threads = []
    monkeypatch.setattr(counting_ahead, "LIKELY_DECIDED", 1)
    monkeypatch.setattr(counting_ahead, "NewLog", found)
    catalogue.load()
    run = catalogue.ingest()
    assert [each is current_thread() for each in threads] == [False]
    assert run.new_candidates == len(catalogue.awaiting()) == run.log.values("concept").distinct().count() > 0
