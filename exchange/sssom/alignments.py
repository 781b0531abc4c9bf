"""The matches between two vocabularies, as a mapping set."""

from django.http import HttpResponseBase
from django.utils.timezone import localdate

from exchange.sssom import terms
from exchange.sssom.curies import Prefixes
from exchange.sssom.multivalued import join_values
from exchange.sssom.writer import MEDIA_TYPE, Row, written
from kgportal.models import Project
from kgportal.snapshots import snapshot
from kgportal.web.downloads import download
from mappings.history.kinds import subject_of
from mappings.history.log import last_decisions
from vocabularies.alignments import matches_between
from vocabularies.models import Vocabulary

COLUMNS = (
    *("subject_id", "subject_label", "predicate_id", "object_id", "object_label", "mapping_justification"),
    *("author_label", "reviewer_label", "mapping_date", "comment"),
)


def alignment_download(vocabulary: Vocabulary, to: Vocabulary) -> HttpResponseBase:
    name, prefixes = f"{vocabulary.code}-to-{to.code}.sssom.tsv", Prefixes()
    metadata = {
        "mapping_set_id": Project.get().base_iri + name,
        "mapping_set_title": f"Matches from {vocabulary} to {to}",
        "subject_source": prefixes.compact(vocabulary.scheme_uri(), "scheme"),
        "object_source": prefixes.compact(to.scheme_uri(), "scheme"),
    }
    with snapshot():
        rows = _rows(vocabulary, to, prefixes)
    return download(written(COLUMNS, rows, prefixes, metadata).text, name, f"{MEDIA_TYPE}; charset=utf-8")


def _rows(source: Vocabulary, target: Vocabulary, prefixes: Prefixes) -> list[Row]:
    matches = {
        subject_of(*sorted((each.subject, each.object))): each for each in matches_between(source, target)
    }
    labels = dict(
        [*source.concepts.values_list("uri", "label"), *target.concepts.values_list("uri", "label")]
    )
    decisions, rows = last_decisions("match", matches), []
    for subject, match in matches.items():
        row = {
            "subject_id": prefixes.compact(match.subject, source.code),
            "subject_label": labels[match.subject],
            "predicate_id": f"skos:{match.relation}",
            "object_id": prefixes.compact(match.object, target.code),
            "object_label": labels[match.object],
            "mapping_justification": terms.MANUAL,
        }
        if decision := decisions.get(subject):
            row |= {
                "author_label": join_values([decision.author]),
                "reviewer_label": join_values([decision.reviewer]),
                "mapping_date": localdate(decision.created).isoformat(),
                "comment": decision.note,
            }
        rows.append(row)
    return rows
