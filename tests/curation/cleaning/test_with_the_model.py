"""Suggested parents and aligning, with the embedding model on its way and once it is ready."""

import pytest

from curation.alignment.sheet import AlignmentSheet
from mappings.suggestions import embeddings
from tests.mappings.suggestions.test_embeddings import encoder, model, queued  # noqa: F401 (fixtures)
from vocabularies.actions import create_vocabulary
from vocabularies.models import Concept

pytestmark = [pytest.mark.one_database, pytest.mark.usefixtures("model")]
THINGS = "code,label,broader\nv,vehicles,\nc,car,v\nt,truck,v\nb,bus,v\nf,fruit,\na,apple,f\nl,sports car,\n"
SHEETS = ("parents/?vocabulary=things", "align/?vocabulary=others&to=things")


def test_they_wait_for_the_model_and_then_go_by_meaning(sent, curator_client, viewer_api, monkeypatch):
    monkeypatch.setattr(embeddings, "hurry", lambda: None)  # As if a worker had the job.
    create_vocabulary(code="things", file=("things.csv", THINGS.encode()), closed=False)
    create_vocabulary(code="others", file=("others.csv", b"code,label\nx,automobile\n"))
    suggested = f"/concepts/{Concept.objects.get(label='sports car').pk}/parents/"
    assert curator_client.get(suggested).status_code == 200
    for sheet in SHEETS:
        assert viewer_api.get(f"/api/v1/sheets/{sheet}").status_code == 503
        assert "model is still reading" in curator_client.get(f"/sheet/{sheet}").text

    for task in list(sent):
        task()
    parents, matches = (viewer_api.get(f"/api/v1/sheets/{sheet}").json()["results"] for sheet in SHEETS)
    assert "sports car" in [row["value"] for row in parents]
    assert [row["value"] for row in matches] == ["automobile"]
    (row,) = AlignmentSheet({"vocabulary": "others", "to": "things"}).rows()
    assert Concept.objects.get(label="car").uri in row.about.concepts
    assert "Put under car" in curator_client.get(suggested).text
