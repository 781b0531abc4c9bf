import pytest
from django.core.management import call_command

from kgportal.errors import PortalError
from mappings.models import Table
from mappings.suggestions import embeddings, notice, suggest
from tests.conftest import missing
from tests.vocabularies.helpers import concept
from vocabularies.similarity.encoder import Encoder
from vocabularies.similarity.model_files import ModelError

pytestmark = pytest.mark.usefixtures("activities")
MODEL = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture(scope="session")
def model():
    try:
        Encoder(MODEL, download=True)
    except ModelError as error:
        missing(str(error))
    return MODEL


@pytest.fixture(autouse=True)
def queued(sent, settings, tmp_path, monkeypatch):
    """The tasks that requests have queued."""
    settings.KGPORTAL_HOME = tmp_path
    monkeypatch.setattr(embeddings, "LOOK_AGAIN_SECONDS", 0)
    monkeypatch.setattr(embeddings, "MOST_AT_ONCE", 1)
    return sent


def test_meaning_counts_once_a_task_has_embedded_the_labels(model, settings, queued):
    settings.KGPORTAL_EMBEDDING_MODEL = model
    assert suggest("poetry") == []
    assert suggest("poem")[0].concept == concept("poems")
    assert "has yet to read" in notice()

    [task] = queued
    task()
    assert suggest("poetry")[0].reason == "Close in meaning to label “Poems”"
    assert suggest("Poems")[0].score == 1
    assert notice() == ""

    Table.objects.create(name="t").rules.create(
        value="automobile", lookup="automobile", concept=concept("maps")
    )
    assert suggest("car")[0].reason == "Close in meaning to “automobile”, which was mapped here before"
    assert len(queued) == 1


def test_the_command_computes_each_vector_once(model, settings, capsys):
    settings.KGPORTAL_EMBEDDING_MODEL = model
    call_command("embed")
    call_command("embed")
    assert capsys.readouterr().out.splitlines() == [f"Computed the vectors of {n} labels." for n in (6, 0)]


def test_the_command_needs_a_model():
    with pytest.raises(PortalError, match="Set KGPORTAL_EMBEDDING_MODEL"):
        call_command("embed")


def test_a_folder_without_a_model_is_reported(model, settings, tmp_path, viewer_api):
    settings.KGPORTAL_EMBEDDING_MODEL = str(tmp_path)
    page = viewer_api.get("/api/v1/suggestions/", {"value": "poem"}).json()
    assert page["results"][0]["label"] == "Poems"
    assert f"{tmp_path} has no onnx/model.onnx" in page["notice"]

    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("half a download")
    suggest("poem")
    assert "cannot be read" in notice()


def test_a_failed_download_reaches_the_pages(model, settings, queued, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    settings.KGPORTAL_EMBEDDING_MODEL = "example/absent"
    suggest("poem")
    assert "has not been downloaded yet" in notice()
    queued[0]()
    suggest("poem")
    assert "'example/absent' is not a folder, and the hub did not give" in notice()
