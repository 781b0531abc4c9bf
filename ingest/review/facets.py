"""How many items each choice of a filter would leave, given the other filters."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from django.db.models import Count, F, Q, QuerySet

from ingest.models import LogEntry, Run, Tally
from ingest.review.filters import KINDS, SCORES, USES, Band, Filter, of_kind
from ingest.review.origins import value_origins
from kgportal.bulk import batched
from mappings.models import Field, Link, Term


class Option(NamedTuple):
    value: str
    label: str
    items: int


class Facet(NamedTuple):
    name: str
    anything: str
    chosen: str
    options: list[Option]


def facets(chosen: Filter) -> list[Facet]:
    by_run = _by_run(replace(chosen, run=None))
    runs = Run.objects.filter(pk__in=list(by_run)).values_list("id", "source__name")
    by_source = _by_field(replace(chosen, source=""), "mapping__source__name")
    by_property = _by_field(replace(chosen, property=""), "property__name")
    by_use = _by_band(replace(chosen, use=""), USES, "uses", "total")
    by_score = _by_band(replace(chosen, score=""), SCORES, "assessment__score", "assessment__score")

    def facet(name: str, anything: str, labels: Mapping[str, str], counts: Mapping[str, int]) -> Facet:
        value = str(getattr(chosen, name) or "")
        options = [Option(each, label, counts.get(each, 0)) for each, label in labels.items()]
        if value and value not in labels:
            options.append(Option(value, value, 0))
        return Facet(name, anything, value, [each for each in options if each.items or each.value == value])

    return [
        facet("kind", "Any kind", KINDS, _by_kind(replace(chosen, kind=""))),
        facet("source", "Any source", {name: name for name in sorted(by_source)}, by_source),
        facet("property", "Any property", {name: name for name in sorted(by_property)}, by_property),
        facet("run", "Any run", {str(id): f"Run {id}, {source}" for id, source in runs}, by_run),
        facet("use", "Any use", {name: band.label for name, band in USES.items()}, by_use),
        facet("score", "Any score", {name: band.label for name, band in SCORES.items()}, by_score),
    ]


def _by_kind(chosen: Filter) -> Counter[str]:
    kinds = {kind: of_kind(kind) for kind in KINDS if kind not in Term.WAITING}
    return _counts(chosen.candidates(), kinds) + Counter(chosen.values().values_list("state", flat=True))


def _by_band(chosen: Filter, bands: Mapping[str, Band], of_candidate: str, of_value: str) -> Counter[str]:
    candidates = _counts(chosen.candidates(), {name: band.of(of_candidate) for name, band in bands.items()})
    return candidates + _counts(chosen.values(), {name: band.of(of_value) for name, band in bands.items()})


def _counts(things: QuerySet[Any], conditions: Mapping[str, Q]) -> Counter[str]:
    totals = things.aggregate(**{f"n_{name}": Count("id", filter=q) for name, q in conditions.items()})
    return Counter({name: totals[f"n_{name}"] for name in conditions})


def _by_field(chosen: Filter, column: str) -> Counter[str]:
    fields = set(chosen.fields())
    candidates = replace(chosen, source="", property="").candidates()
    # Given the bare column, SQLite would probe an index with every candidate for every term.
    links = Link.objects.alias(held=F("concept") + 0).filter(
        held__in=candidates.values("id"), term__uses__gt=0
    )
    if chosen.source or chosen.property:
        links = links.filter(term__field__in=fields)
    counts = Counter(
        dict(links.values_list(f"term__field__{column}").annotate(Count("concept", distinct=True)))
    )
    names = dict(Field.objects.filter(pk__in=fields).values_list("id", column))
    for terms in _value_terms(chosen):
        counts.update({names[term.field_id] for term in terms if term.field_id in names})
    return counts


def _by_run(chosen: Filter) -> Counter[str]:
    logged = LogEntry.objects.filter(concept__in=chosen.candidates().values("uri")).order_by()
    counts = Counter(dict(logged.values_list("run").annotate(Count("concept", distinct=True))))
    value_of = {term.pk: number for number, terms in enumerate(_value_terms(chosen)) for term in terms}
    pairs = set()
    for some in batched(value_of):
        added = Tally.objects.filter(run__in=Run.objects.values("id"), term__in=some, change__gt=0)
        pairs |= {(run, value_of[term]) for run, term in added.values_list("run", "term")}
    counts.update(run for run, _ in pairs)
    return Counter({str(run): count for run, count in counts.items()})


def _value_terms(chosen: Filter) -> list[list[Term]]:
    return [
        [origin.term for origin in origins]
        for some in batched(chosen.values().select_related("field"))
        for origins in value_origins(some).values()
    ]
