import pytest

from kgportal.errors import PortalError
from tests.vocabularies.helpers import EX, add_candidate, load
from vocabularies.lookup import find_concept, find_concepts

pytestmark = pytest.mark.django_db


@pytest.fixture
def scope():
    load("other", far=':prefLabel "Far"')
    load(gone=':prefLabel "Gone"')
    vocabulary = load(
        mining=':prefLabel "Digging"@en ; :notation "other:4"',
        ab=':prefLabel "Lower"',
        AB=':prefLabel "Upper" ; :exactMatch <http://elsewhere.example/mining>',
        old=':notation "9" ; owl:deprecated true',
    )
    add_candidate(vocabulary, "Topic Model")
    return [vocabulary.pk]


def test_every_form_of_reference(scope):
    expected = {
        EX + "far": "far",
        "other:far": "far",
        " OTHER: Far": "far",
        "mining": "mining",
        "MINING": "mining",
        "other:4": "mining",
        "ab": "ab",
        "AB": "AB",
        "9": "old",
        "v:gone": "gone",
        "topic+model": "topic+model",
        "v:Topic model": "topic+model",
    }
    assert {text: found.code for text, found in find_concepts(expected, scope).items()} == expected


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("Ab", "is the code of several concepts"),
        ("far", "No concept in 'v' has the code 'far'"),
        ("minnig", "Did you mean 'mining'"),
        ("Digging", "Did you mean 'mining'"),
        ("othr:far", "no vocabulary 'othr'. Did you mean 'other'"),
        (EX + "none", "No concept has the URI"),
        (" ", "No concept is given"),
    ],
)
def test_a_failure_is_explained(scope, reference, message):
    with pytest.raises(PortalError, match=message):
        find_concept(reference, scope)
