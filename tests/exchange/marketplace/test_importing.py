from exchange.marketplace.client import transfers
from mappings.history.log import undo
from mappings.models import Decision
from tests.exchange.marketplace.standin import KEYWORDS
from tests.fixtures.decisions import reject
from tests.fixtures.web import Answer
from vocabularies.models import Concept, Vocabulary


def imported(target, *codes):
    return transfers.carry_out(transfers.start_import(None, target, codes, here=True).pk)


def test_the_backlog_joins_the_queue_and_follows_both_sides(ingested, market, target):
    for code in ("ocr", "OCR", "junk", "old code", "later", "Maps"):
        market.add("sshoc-keyword", code, code, candidate=True)
    assert imported(target, "sshoc-keyword").status == "succeeded"
    own = {"presenting": 3, "topic model": 2, "maps": 1}
    assert ingested.awaiting() == own | {"ocr": 0, "junk": 0, "old code": 0, "later": 0}
    assert ("keyword", "PYTHON") in ingested.graph().links("c4")

    reject(None, [KEYWORDS + "junk"])
    market.concepts["sshoc-keyword"]["later"]["candidate"] = False
    del market.concepts["sshoc-keyword"]["old code"]
    imported(target, "sshoc-keyword")
    assert ingested.awaiting() == own | {"ocr": 0}
    assert Concept.objects.get(uri=KEYWORDS + "later").status == "active"
    decisions = Decision.objects.count()
    assert imported(target, "sshoc-keyword").lines.get().detail == "No concept changed."
    assert Decision.objects.count() == decisions


def test_all_pages_and_relations_arrive_and_the_backlog_can_be_undone(market, target):
    market.concepts["tasks"]["ner"]["relatedConcepts"] = [
        market.concepts["tasks"]["analysing"] | {"relation": {"code": "broader"}}
    ]
    market.add("tasks", "guess", "Guess", candidate=True)
    for number in range(230):
        market.add("sshoc-keyword", f"k{number}", f"Word {number}", candidate=True)
    done = imported(target)
    assert Concept.objects.awaiting().count() == 230
    assert [each.label for each in Concept.objects.get(label="Analysing").narrower.all()] == [
        "Named entity recognition"
    ]
    assert Vocabulary.objects.get(code="tasks").closed
    assert "closed: 1" in done.lines.get(label="tasks").detail
    undo(None, Decision.objects.get())
    assert not Concept.objects.filter(status="candidate").exists()


def test_a_vocabulary_from_a_file_keeps_its_richer_concepts(ingested, market, target):
    market.vocabularies["activities"] = market.vocabularies["tasks"] | {"code": "activities"}
    market.concepts["activities"] = market.concepts["tasks"]
    before = ingested.graph()
    assert "stay as" in imported(target, "activities").lines.get().detail
    assert ingested.graph() == before


def test_a_failure_in_one_vocabulary_stores_none(market, target):
    market.meddle = lambda request, answer: Answer('{"code": "ta') if "/tasks" in request.target else answer
    assert "not JSON" in imported(target).message
    market.meddle = lambda request, answer: answer
    market.concepts["tasks"]["ner"]["uri"] = "no URI"
    assert "'ner' has no usable URI" in imported(target).message
    assert "Did you mean 'tasks'" in imported(target, "task").message
    assert (Concept.objects.count(), Vocabulary.objects.count()) == (0, 1)
