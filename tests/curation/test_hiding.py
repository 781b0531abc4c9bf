import pytest

from curation.recommendations.hiding import hiding
from ingest.models import Run
from mappings.models import Field
from tests.fixtures.catalogue import KEYWORDS
from tests.fixtures.decisions import map_to


@pytest.fixture
def with_old_keywords(catalogue):
    """`Analysing data` is an old keyword, and two courses have it as their activity."""
    catalogue.write("keywords.csv", "label\nAnalysing data\nKnitting\n")
    catalogue.edit(
        "project.yaml", "vocabularies:\n", "vocabularies:\n  sshoc-keyword: {file: keywords.csv}\n"
    )
    catalogue.edit("courses.csv", "studying", "studying|Analysing data|Knitting|Weaving")
    catalogue.load()
    catalogue.ingest()
    return catalogue


def test_a_value_hides_behind_a_keyword_that_nobody_chose_for_it(with_old_keywords, curator):
    map_to(curator, [KEYWORDS + "weaving"], [KEYWORDS + "concept/knitting"])
    assert sorted(hiding().values_list("text", flat=True)) == ["Analysing data", "Knitting"]


def test_coverage_in_the_intended_vocabulary_is_shown_apart(with_old_keywords, viewer_client, viewer_api):
    run = Run.objects.get(dataset__name="courses")
    fields = {each["property"]: each for each in viewer_api.get(f"/api/v1/runs/{run.pk}/").data["coverage"]}
    assert fields["activity"]["intended"] == fields["activity"]["matched"] - 2
    assert fields["keyword"]["intended"] == fields["keyword"]["matched"]
    share = f"{fields['activity']['intended'] / fields['activity']['values']:.0%}"
    for page in ("/", "/sources/courses/", "/tables/"):
        assert f"{share}&nbsp;intended" in viewer_client.get(page).text
    assert "2 matched outside the intended vocabulary" in viewer_client.get(run.get_absolute_url()).text
    field = Field.objects.get(property__name="activity", mapping__name="courses")
    assert f"{share} in the intended vocabulary" in viewer_client.get(f"/tables/-/fields/{field.pk}/").text
