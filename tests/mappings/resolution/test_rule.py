"""The rule by which a value resolves, step by step, through whole runs."""

import pytest

from ingest.models import Note
from mappings.models import Term
from tests.fixtures.catalogue import ACT, KEYWORDS
from vocabularies.models import Concept

PREFIXES = f"@prefix : <{ACT}> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"


def ingest(catalogue, *cells, options="", status="succeeded"):
    """One record for each cell, r0, r1…, with the cell as its activity."""
    catalogue.write(
        "sources/courses.yaml",
        f"""
        fetch: {{file: courses.csv}}
        nodes:
          course:
            type: Course
            id: id
            properties:
              activity: {{column: value, split: "|", table: activities{options}}}
        """,
    )
    catalogue.write("courses.csv", "id,value\n" + "".join(f"r{n},{cell}\n" for n, cell in enumerate(cells)))
    catalogue.load()
    return catalogue.ingest(status=status)


def ends(catalogue, id="r0"):
    return {(relation, end) for start, relation, end in catalogue.graph().edges if start == id}


def add_concepts(catalogue, turtle):
    catalogue.write("activities.ttl", (catalogue.folder / "activities.ttl").read_text() + turtle)


@pytest.mark.parametrize(
    ("value", "concept"),
    [
        (f"{ACT}ner", "ner"),
        ("https://example.org/elsewhere/ocr1", "ocr"),
        ("ocr1", "ocr"),
        ("4.2", "ocr"),
        ("NER", "ner"),
        ("named_entity-RECOGNITION", "ner"),
        ("Named\u00a0entity\u2003 recognition", "ner"),
        ("analysieren", "analysing"),
        ("entity tagging", "ner"),
        ("STUDYING", "analysing"),
        ("Cafe\u0301 talk", "ocr"),
    ],
)
def test_a_value_matches(catalogue, value, concept):
    add_concepts(
        catalogue,
        """:ocr a skos:Concept ; skos:prefLabel "Caf\u00e9 talk"@en-GB ; skos:notation "4.2" ;
        skos:exactMatch <https://example.org/elsewhere/ocr1> .""",
    )
    assert ingest(catalogue, value).new_candidates == 0
    assert ends(catalogue) == {("activity", ACT + concept)}


def test_the_fields_table_comes_before_a_label(catalogue):
    catalogue.write("tables/activities.csv", "value,concept\npublishing,ner\npublishing,analysing\n")
    ingest(catalogue, "Publishing")
    assert ends(catalogue) == {("activity", f"{ACT}ner"), ("activity", f"{ACT}analysing")}


def test_rules_are_tried_exact_then_key_then_pattern(catalogue):
    rows = ["value,concept,match", "x.*,publishing,pattern", "xy,ner,key", "XY,analysing,exact"]
    catalogue.write("tables/activities.csv", "\n".join(rows))
    ingest(catalogue, "XY", "Xy", "xz")
    assert [ends(catalogue, f"r{n}") for n in range(3)] == [
        {("activity", ACT + code)} for code in ("analysing", "ner", "publishing")
    ]


def test_an_ambiguous_value_links_to_nothing_and_waits(catalogue):
    run = ingest(catalogue, "mapping")
    assert (run.new_candidates, ends(catalogue)) == (0, set())
    assert len(Term.objects.waiting().get().choices) == 2


def test_among_several_concepts_the_one_spelled_as_the_value_wins(catalogue):
    add_concepts(catalogue, ':lower a skos:Concept ; skos:prefLabel "mapping"@en .')
    ingest(catalogue, "mapping")
    assert ends(catalogue) == {("activity", f"{ACT}lower")}


def test_the_fields_language_comes_before_others(catalogue):
    add_concepts(
        catalogue,
        ':poison a skos:Concept ; skos:prefLabel "Gift"@de . '
        ':present a skos:Concept ; skos:prefLabel "Gift"@en .',
    )
    ingest(catalogue, "gift", options=", language: de")
    assert ends(catalogue) == {("activity", f"{ACT}poison")}


def test_a_deprecated_concept_matches_nothing(catalogue):
    add_concepts(
        catalogue,
        """:old a skos:Concept ; skos:prefLabel "Mining"@en ; skos:exactMatch :ner ;
        <http://www.w3.org/2002/07/owl#deprecated> true .""",
    )
    ingest(catalogue, "Mining")
    assert ends(catalogue) == {("keyword", f"{KEYWORDS}mining")}


def test_what_matches_nothing_is_one_candidate_per_key_under_keyword(catalogue):
    run = ingest(catalogue, "Topic Model|topic-model", "C|C++|C#", "NA|null|nan|007")
    assert ends(catalogue) == {("keyword", f"{KEYWORDS}topic+model")}
    assert catalogue.graph().candidates() == {
        "topic+model",
        "c",
        "c%2B%2B",
        "c%23",
        "na",
        "null",
        "nan",
        "007",
    }
    assert run.new_candidates == 8
    assert Concept.objects.filter(vocabulary__code="activities").count() == 5


def test_a_candidate_is_not_matched_as_a_code(catalogue):
    ingest(catalogue, "topic model")
    ingest(catalogue, "topic model", "topic+model")
    assert ends(catalogue, "r1") == {("keyword", f"{KEYWORDS}topic%2Bmodel")}


def test_a_concept_of_another_vocabulary_goes_under_a_property_that_allows_it(catalogue):
    catalogue.write(
        "langs.ttl", f'{PREFIXES}<https://example.org/l/da> a skos:Concept ; skos:prefLabel "Danish" .'
    )
    catalogue.edit("project.yaml", "vocabularies:\n", "vocabularies:\n  langs: {file: langs.ttl}\n")
    catalogue.write("tables/activities.csv", "value,concept\ndansk,langs:da\n")
    ingest(catalogue, "dansk")
    assert ends(catalogue) == {("keyword", "https://example.org/l/da")}

    spoken = "properties:\n  tongue: {vocabularies: [langs]}\n  spoken: {vocabularies: [langs]}\n"
    catalogue.edit("project.yaml", "properties:\n", spoken)
    catalogue.load()
    assert ends(catalogue) == {("spoken", "https://example.org/l/da")}


def test_ignore_makes_no_candidate(catalogue):
    run = ingest(catalogue, "juggling|publishing", options=", unmatched: ignore")
    assert ends(catalogue) == {("activity", f"{ACT}publishing")}
    assert (run.coverage[0]["values"], run.coverage[0]["ignored"], run.new_candidates) == (2, 1, 0)


def test_candidates_can_go_to_another_open_vocabulary(catalogue):
    local = "vocabularies:\n  local: {namespace: 'https://example.org/local/'}\n"
    catalogue.edit("project.yaml", "vocabularies:\n", local)
    catalogue.edit("project.yaml", "[activities]", "[activities, local]")
    run = ingest(catalogue, "Juggling", options=", unmatched: {vocabulary: local}")
    assert ends(catalogue) == {("activity", "https://example.org/local/juggling")}
    assert run.log.get().vocabulary == "local"


def test_candidates_cannot_go_to_a_closed_vocabulary(catalogue):
    with pytest.raises(Exception, match="closed"):
        ingest(catalogue, "Juggling", options=", unmatched: {vocabulary: activities}")


def test_fail_names_the_value_and_leaves_the_graph(catalogue):
    ingest(catalogue, "publishing", options=", unmatched: fail")
    before = catalogue.graph()
    run = ingest(catalogue, "ner", "juggling", "knitting", options=", unmatched: fail", status="failed")
    assert "courses.csv, row 3: 'juggling'" in run.error
    assert [note.value for note in Note.objects.of(run)] == ["juggling", "knitting"]
    assert catalogue.graph() == before
    assert not Concept.objects.filter(status="candidate").exists()


def test_under_fail_a_value_that_loses_its_rule_waits_in_review(catalogue):
    ingest(catalogue, "studying", options=", unmatched: fail")
    catalogue.write("tables/activities.csv", "value,concept\n")
    catalogue.load()
    assert Term.objects.waiting().get().state == "unmatched"
    assert ends(catalogue) == set()


def test_a_rule_whose_concept_has_vanished_is_kept_and_flagged(catalogue):
    catalogue.write("tables/activities.csv", "value,concept\nocr,publishing\ngis,cartography\n")
    ingest(catalogue, "ocr|gis")
    catalogue.edit("activities.ttl", ':publishing a skos:Concept ; skos:prefLabel "Publishing"@en .', "")
    catalogue.load()
    assert ends(catalogue) == {("activity", f"{ACT}cartography")}
    waiting = Term.objects.waiting().get()
    assert (waiting.text, waiting.state, waiting.rule.stale) == ("ocr", "stale", True)


def test_a_new_version_of_a_vocabulary_takes_effect_without_a_run(catalogue):
    ingest(catalogue, "juggling")
    add_concepts(catalogue, ':j a skos:Concept ; skos:prefLabel "Juggling"@en .')
    catalogue.load()
    assert (ends(catalogue), catalogue.awaiting()) == ({("activity", f"{ACT}j")}, {})
