import pytest

from mappings.models import Property
from tests.vocabularies.helpers import load


@pytest.fixture
def activities(db):
    vocabulary = load(
        "activities",
        enriching=':prefLabel "Enriching"@en',
        annotating=':prefLabel "Annotating"@en ; :broader ex:enriching',
        segmenting=':prefLabel "Segmenting"@en ; :broader ex:annotating ; :definition "Cutting up."@en',
        mapping=':prefLabel "Mapping"@en',
        segments=':prefLabel "Segments"@en ; owl:deprecated true',
    )
    Property.objects.create(name="activity", kind="concept", many=True).vocabularies.add(vocabulary)
    load("genres", maps=':prefLabel "Maps"@en', poems=':prefLabel "Poems"@en')
    return vocabulary
