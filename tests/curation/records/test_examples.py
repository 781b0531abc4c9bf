from curation.records.examples import examples
from mappings.models import Term


def test_examples_name_the_node_that_holds_the_term_and_its_row(ingested):
    found = examples(Term.objects.filter(key="python"), 5)
    assert found == [
        ("c1", "Reading at a distance", "courses", "courses.csv", 2),
        ("c4", "First scripts", "courses", "courses.csv", 5),
    ]
    assert len(examples(Term.objects.filter(key="presenting").values_list("id", flat=True), 2)) == 2


def test_a_withdrawn_record_is_no_example(ingested):
    ingested.edit("courses.csv", "studying,python", "studying,")
    ingested.ingest()
    assert [each.id for each in examples(Term.objects.filter(key="python"))] == ["c1"]
