from tests.fixtures.cleaning import K, load_messy
from tests.forms.support import submits
from vocabularies.models import Concept


@submits("curation/cleaning/*")
def test_a_suggested_parent(visit, catalogue, curator, axe):
    load_messy(catalogue)
    concept = Concept.objects.get(uri=K + "oral")
    tab = visit(curator).open(concept.get_absolute_url()).sees("Suggested parents")
    axe(tab.page)
    tab.press("Put under history").sees("Hierarchy").misses("Suggested parents")
    assert concept.broader.get().label == "history"
