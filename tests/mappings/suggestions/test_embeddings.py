import shutil
from itertools import product

import numpy as np
import pytest
from django.core.management import call_command

from kgportal import EMBEDDING_MODELS
from kgportal.errors import PortalError
from mappings.models import Embedding, Table
from mappings.suggestions import embeddings, notice, suggest, tasks
from mappings.suggestions.catalogue import CATALOGUE
from mappings.suggestions.model_status import model_status
from tests.conftest import missing
from tests.fixtures.portal import wait_for
from tests.vocabularies.helpers import concept, load
from vocabularies.similarity import vectors
from vocabularies.similarity.encoder import Encoder
from vocabularies.similarity.model_files import ModelError

pytestmark = [pytest.mark.usefixtures("activities"), pytest.mark.one_database]
URL = "/api/v1/suggestions/"
ONNX_MODEL = "Xenova/all-MiniLM-L6-v2"


def downloaded(models, folder):
    try:
        return Encoder(models, folder, download=True)
    except ModelError as error:
        missing(str(error))


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return downloaded(EMBEDDING_MODELS, tmp_path_factory.mktemp("models"))


@pytest.fixture
def model(encoder, settings, queued):
    """The default models, downloaded and converted."""
    shutil.copytree(encoder.folder, embeddings.folder())
    settings.KGPORTAL_EMBEDDING_MODEL = EMBEDDING_MODELS


@pytest.fixture(autouse=True)
def queued(sent, settings, tmp_path, monkeypatch):
    """The tasks that requests have queued."""
    settings.KGPORTAL_HOME = tmp_path
    monkeypatch.setattr(embeddings, "LOOK_AGAIN_SECONDS", 0)
    monkeypatch.setattr(embeddings, "MOST_AT_ONCE", 1)
    return sent


def test_meaning_counts_once_a_task_has_embedded_the_labels(model, queued):
    assert suggest("Gedichte") == []
    assert suggest("poem")[0].concept == concept("poems")
    assert "has yet to read" in notice()
    assert model_status()[0] == "working"

    [task] = queued
    task()
    assert suggest("Gedichte")[0].reason == "Close in meaning to label “Poems”"
    assert suggest("Poems")[0].score == 1
    assert (notice(), model_status()[0]) == ("", "ready")

    rules = Table.objects.create(name="t").rules
    rules.create(value="automobile", lookup="automobile", concept=concept("maps"))
    assert suggest("car")[0].reason == "Close in meaning to “automobile”, which was mapped here before"
    assert len(queued) == 1


@pytest.mark.django_db(transaction=True)
def test_the_api_asks_for_patience_and_needs_no_worker(model, viewer_api):
    response = viewer_api.get(URL, {"value": "verse"})
    assert (response.status_code, response["Retry-After"]) == (503, "2")
    wait_for(lambda: Embedding.objects.get().status == "succeeded", "the job to end")
    assert viewer_api.get(URL, {"value": "verse"}).json()["results"][0]["label"] == "Poems"


def test_an_import_is_embedded_once_without_being_asked_for(model, queued):
    tasks.embed_new_labels()
    queued.pop()()
    tasks.embed_new_labels()
    assert not queued
    load("genres", maps=':prefLabel "Atlases"@en')
    tasks.embed_new_labels()
    assert len(queued) == 1


def test_synonyms_tune_the_weights_of_their_vocabulary(model, settings, tmp_path):
    """Here a synonym has the second word of its concept's label, and shares its first with other concepts."""
    names = ["".join(letters) for letters in product("bdgkp", "aeiou", "lmnrs", ["ta", "zo"])]
    concepts = {
        name: f':prefLabel "{names[at - 1]}vex {name}"@en ; :altLabel "{names[at - 9]}vex {name}"@en'
        for at, name in enumerate(names)
    }
    vocabulary = load("made-up", **concepts)
    call_command("embed")
    index, _ = CATALOGUE.current()
    assert list(index.tuned) == [vocabulary.pk]
    values = [f"{names[at - 50]}vex {name}" for at, name in enumerate(names[:40])]

    def chances():
        found = index.search_many([(value,) for value in values], 5, CATALOGUE.embeddings.open())
        pairs = zip(found, values, strict=True)
        return sum(hit.chance for hits, value in pairs for hit in hits if hit.text[-5:] == value[-5:])

    with_tuning, index.tuned = chances(), {}
    assert with_tuning > 1.2 * chances()


def test_the_command_computes_each_vector_once(model, capsys):
    call_command("embed")
    call_command("embed")
    assert capsys.readouterr().out.splitlines() == [f"Computed the vectors of {n} labels." for n in (6, 0)]


def test_the_command_needs_a_model():
    with pytest.raises(PortalError, match="turns the embedding model off"):
        call_command("embed")
    assert model_status()[0] == "off"


def test_converted_weights_give_the_vectors_of_the_published_network(encoder, tmp_path):
    texts = ["fiscal policy", "Arbeitslosenversicherung", "a", "word " * 100]
    ours = encoder.encode(texts)
    published = downloaded(ONNX_MODEL, tmp_path).encode(texts)
    assert ((ours[:, -384:] * published).sum(axis=1) * 2**0.5 > 0.99).all()
    assert np.allclose(encoder.encode(["FISCAL Policy", "monetary union"])[0], ours[0], atol=1e-5)


def test_a_large_segment_finds_the_nearest_by_its_sketch(monkeypatch):
    monkeypatch.setattr(vectors, "_SKETCH_FROM", 4000)
    stored = vectors.Vectors.of(np.random.default_rng(0).integers(-99, 99, (4100, 256), np.int8))
    rows = np.array([0, 1500, 4099])
    cosines = vectors.SegmentVectors(stored).cosines(stored.at(rows), np.empty((3, 4100), np.float32))
    assert (cosines.argmax(axis=1) == rows).all()


def test_a_folder_without_a_model_is_reported(settings, tmp_path, viewer_api):
    settings.KGPORTAL_EMBEDDING_MODEL = str(tmp_path)
    page = viewer_api.get(URL, {"value": "poem"}).json()
    assert page["results"][0]["label"] == "Poems"
    assert f"{tmp_path} has no onnx/model.onnx" in page["notice"]

    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("half a download")
    suggest("poem")
    assert "cannot be read" in notice()


def test_offline_the_portal_works_and_says_so(settings, queued, monkeypatch, viewer_api, admin_client):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    settings.KGPORTAL_EMBEDDING_MODEL = "example/absent"
    suggest("poem")
    assert "has not been downloaded yet" in notice()
    queued[0]()
    page = viewer_api.get(URL, {"value": "poem"}).json()
    assert page["results"][0]["label"] == "Poems"
    assert "'example/absent' is not a folder, and the hub did not give" in page["notice"]
    assert "the hub did not give" in admin_client.get("/status/").text


def test_values_that_are_read_ahead_are_stored_with_their_own_vectors(encoder, monkeypatch):
    monkeypatch.setattr(vectors, "_BATCH", 3)
    store, texts = vectors.VectorStore(encoder), [f"Read {'far ' * count}ahead" for count in range(7)]
    store.read_ahead(texts)
    found = store.of_texts(texts[::-1]).at(slice(None))
    assert ((found[::-1] * encoder.encode(texts)).sum(axis=1) > 0.9995).all()
    assert store.lacking(texts) == []
