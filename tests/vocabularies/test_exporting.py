import pytest
import rdflib

from tests.vocabularies.helpers import EX, add_candidate, concept, load
from vocabularies.actions import create_vocabulary, save_vocabulary
from vocabularies.concept_states import new_state, put_state, state_of
from vocabularies.exports import FORMATS, export_skos
from vocabularies.imports import import_skos
from vocabularies.models import Concept
from vocabularies.skos.data import KGPORTAL, SKOS

pytestmark = pytest.mark.django_db


@pytest.fixture
def vocabulary():
    load(gone=':prefLabel "Gone"')
    vocabulary = load(
        extra='ex:s a :ConceptScheme ; dct:title "A <title>" ; dct:license "Free" .',
        a=':prefLabel "Café & <b>"@fr, "Two\\nlines"@en-GB ; :notation "007" ; :related ex:b',
        b=':broader ex:a, <http://elsewhere.example/p> ; :closeMatch "not a URI" ; owl:deprecated true',
    )
    add_candidate(vocabulary, "In use")
    add_candidate(vocabulary, "Unused", uses=0)
    approved = add_candidate(vocabulary, "Approved")
    put_state(approved.uri, state_of(approved) | {"status": "active", "broader": [EX + "a"]})
    put_state(EX + "own", new_state(vocabulary, "Own"))
    return vocabulary


def states(concepts):
    return {each.uri: state_of(each) for each in concepts}


def restored(data, format="turtle", closed=False):
    Concept.objects.all().delete()
    vocabulary = save_vocabulary("v", closed=closed)
    return import_skos(vocabulary, "v" + FORMATS[format].suffixes[0], data)


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_imports_as_the_same_vocabulary(vocabulary, format):
    before = states(vocabulary.concepts.listed())
    restored(export_skos(vocabulary, format), format)
    assert states(Concept.objects.all()) == before
    assert len(before) == 5


@pytest.mark.parametrize("format", FORMATS)
def test_an_archive_keeps_everything_in_a_stable_order(vocabulary, format):
    before, data = states(Concept.objects.all()), export_skos(vocabulary, format, archive=True)
    restored(data, format)
    assert states(Concept.objects.all()) == before
    assert export_skos(vocabulary, format, archive=True) == data
    assert not concept("own").imported


def test_an_archive_may_be_empty():
    assert restored(export_skos(save_vocabulary("v"), "turtle", archive=True)).added == 0


def test_a_closed_vocabulary_gains_no_candidates(vocabulary):
    report = restored(export_skos(vocabulary, "turtle", archive=True), closed=True)
    assert not Concept.objects.filter(status="candidate").exists()
    assert "Candidates left out, because the vocabulary is closed: 2." in report.warnings


def test_an_old_export_takes_back_no_decision(vocabulary):
    data = export_skos(vocabulary, "turtle")
    candidate = vocabulary.concepts.awaiting().get()
    put_state(candidate.uri, state_of(candidate) | {"status": "active"})
    assert str(import_skos(vocabulary, "v.ttl", data)) == "No concept changed."


@pytest.mark.parametrize(
    ("format", "parser"), [("turtle", "turtle"), ("rdfxml", "xml"), ("jsonld", "json-ld")]
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_another_library_finds_the_candidates_marked(vocabulary, format, parser):
    def marked(**options):
        graph = rdflib.Graph().parse(data=export_skos(vocabulary, format, **options), format=parser)
        candidates = graph.subjects(rdflib.URIRef(KGPORTAL + "candidate"), rdflib.Literal(True))
        return [str(graph.value(each, rdflib.URIRef(SKOS + "prefLabel"))) for each in candidates]

    assert (marked(), marked(candidates=False)) == (["In use"], [])


@pytest.mark.parametrize("format", FORMATS)
def test_tadirah_survives_a_round_trip(shared, format):
    data = (shared / "data/vocabularies/tadirah2.ttl").read_bytes()
    tadirah, _ = create_vocabulary("tadirah2", ("tadirah2.ttl", data))
    report = import_skos(tadirah, "again" + FORMATS[format].suffixes[0], export_skos(tadirah, format))
    assert str(report) == "No concept changed."
