from mappings.models import Decision, NodeType, Rule, Table
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import reject
from tests.forms.support import submits

SSSOM = f"""\
#curie_map:
#  act: {ACT}
#  skos: http://www.w3.org/2004/02/skos/core#
#  semapv: https://w3id.org/semapv/vocab/
subject_label\tsubject_type\tpredicate_id\tobject_id\tmapping_justification
python\trdfs literal\tskos:exactMatch\tact:analysing\tsemapv:ManualMappingCuration
"""
ONTOLOGY = "<https://example.org/model#Room> a <http://www.w3.org/2002/07/owl#Class> ."


@submits("mappings/tables/*")
def test_a_table(visit, ingested, curator):
    tab = visit(curator).open("/tables/activities/")
    tab.fill(q="presen").press("Search").sees("presenting", "table.values").misses("studying", "table.values")
    tab.pick("Publishing").sees("Publishing", "#toasts")
    assert ("activity", "Publishing") in ingested.graph().links("c1")
    tab.open("/tables/activities/?q=Mapping").press("Mapping").sees("Mapping", "#toasts")
    assert ("activity", "Mapping") in ingested.graph().links("c3")

    tab.open("/tables/").press("New table").fill(name="spare").press("Create").sees("spare", "h1")
    tab.press("Add a rule").sees("Applies to", "dialog:modal").fill(value="other").tick("Ignore it")
    tab.press("Save").sees("other", "#toasts")
    tab.open("/tables/spare/-/import/").fill(pasted="value,concept,action\nvarious,,ignore")
    tab.press("Show the changes").press("Apply 1 change").sees("Undo")
    assert set(Rule.objects.filter(table__name="spare").values_list("value", flat=True)) == {
        "other",
        "various",
    }
    tab.open("/tables/spare/?tab=rules").fill(q="vari").press("Search").sees("various").misses(
        "other", "tbody"
    )
    tab.press("Delete").sees("Tables", "h1")
    assert not Table.objects.filter(name="spare").exists()


@submits("exchange/sssom/*")
def test_importing_sssom(visit, ingested, curator):
    tab = visit(curator).open("/tables/-/sssom/")
    tab.fill(file=("m.sssom.tsv", SSSOM)).press("Show the changes").press("Apply 1 change").sees("Undo")
    assert ("activity", "Analysing") in ingested.graph().links("c4")
    assert "python" not in ingested.awaiting()


@submits("mappings/schema/*", "mappings/ontology/*")
def test_the_schema(visit, ingested, admin):
    tab = visit(admin).open("/schema/new/types/")
    tab.fill(name="Place").press("Save").sees("Place", "main")
    tab.open("/schema/edit/types/Place/").press("Delete").misses("Place")
    tab.open("/schema/import/").fill(file=("model.ttl", ONTOLOGY)).press("Preview").sees("Room", "#outcome")
    assert not NodeType.objects.filter(name="Room").exists()
    tab.press("Import").open("/schema/").sees("Room", "main")


@submits("mappings/history/*")
def test_history_and_proposals(visit, ingested, curator, admin):
    def rejection(key):
        return reject(curator, [KEYWORDS + key])

    tab, boss = visit(curator), visit(admin)
    maps, _, _ = map(rejection, ["maps", "python", "presenting"])
    tab.open(maps.get_absolute_url()).fill(text="Was that wise?").press("Comment").sees(
        "Was that wise?", ".comments li"
    )
    tab.press("Undo").sees("undone")
    tab.open("/history/").fill(q="python").press("Filter").misses("presenting", "tbody")
    tab.press("Undo Reject").sees("undone")
    tab.open("/history/?q=presenting").tick("Tick Reject").press("Undo the ticked").sees("undone")
    assert len(ingested.awaiting()) == 4

    boss.open("/history/proposals/").press("Turn approval on").sees("Turn approval off")
    tab.open(rejection("maps").get_absolute_url()).press("Withdraw").sees("withdrawn")
    boss.open(rejection("maps").get_absolute_url()).press("Approve").misses("Decline")
    rejection("python")
    boss.open("/history/proposals/").press("Approve Reject").misses("python")
    rejection("presenting")
    boss.open("/history/proposals/").tick("Tick Reject").press("Approve the ticked").misses("presenting")
    assert (list(ingested.awaiting()), Decision.objects.awaiting().count()) == (["topic model"], 0)
