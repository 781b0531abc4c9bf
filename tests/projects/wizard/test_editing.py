from django.apps import apps

from ingest.definitions.storage import definition_of
from ingest.models import Source
from mappings.models import NodeType, Property, Relation, Table
from projects.models.drafts import Draft
from projects.sources import edits
from tests.projects.wizard.support import BOOKS, Wizard

RICH = """
    fetch: {file: courses.csv}
    missing: [n/a]
    nodes:
      course:
        type: Item
        type_by: {column: year, cases: {"2021": Course}}
        id: {first: [id, title]}
        name: {column: title, steps: [strip_html], rules: {required: true}}
        properties:
          keyword: [{column: topics, split: "|", unmatched: keyword}, {constant: " taught\\nhere"}]
          activity: {column: activities, split: "\\n", unmatched: {vocabulary: sshoc-keyword}}
        where: {year: {ge: 2000, in: ["2021", "a|b"]}, title: {unlike: [x, y]}}
    edges:
      - {from: course, relation: taught_by, to: {type: Team, match: {name: teams}}, key: year}
    """


def test_the_forms_keep_all_that_they_do_not_show(wizard, catalogue):
    catalogue.write("sources/courses.yaml", RICH)
    catalogue.edit("sources/courses.yaml", "type: Item", "type: Course")
    catalogue.load()
    before = definition_of(Source.objects.get())
    assert wizard.edit("courses").submit().draft.definition == before
    assert wizard.draft.text == wizard.draft.base

    wizard.submit({"n0-label-0-source": "id", "n0-id-0-lead": "c:", "n0-entry": "unit"})
    node = before["nodes"]["course"]
    node["name"]["column"], node["id"]["prefix"], before["edges"][0]["from"] = "id", "c:", "unit"
    assert wizard.draft.definition == before | {"nodes": {"unit": node}}


def test_a_mapping_is_built_in_forms_with_what_it_needs(wizard, catalogue):
    wizard.start().step("mapping").submit(drop="n1")
    assert [edge["relation"] for edge in wizard.draft.definition["edges"]] == ["sequel_to"]
    assert [column.name for column in wizard.context["unused"]] == ["Authors"]
    activity = wizard.row("activity")
    wizard.submit(
        {f"{activity}-unmatched": "ignore", f"{activity}-table": "book words"}
        | {
            f"{wizard.row('pages')}-holds": "number",
            "n0-p-new-source": "Published",
            "n0-p-new-name": "issued",
        }
        | {"n0-w-new-column": "Pages", "n0-w-new-test": "gt", "n0-w-new-operand": "100"}
        | {"n-new-type": "Writer", "n-new-loop-source": "Authors", "n-new-loop-split": ";"}
        | {"n-new-id-0-source": "author", "n-new-label-0-source": "author"},
        drop=wizard.row("in_print"),
    )
    wizard.submit({"e-new-from-by": "entry:writer", "e-new-relation": "wrote", "e-new-to-by": "entry:book"})
    wizard.submit(go="try").submit(name="shelf", title="Our shelf")

    catalogue.ingest("shelf")
    graph = catalogue.graph()
    assert graph.records() == {"book:b1", "book:b3", "Ada Vale", "Bo Lind", "Cy Moor"}
    assert graph.links("Cy Moor") == {("wrote", "More names")}
    assert "whistling" not in graph.candidates()
    kinds = dict(Property.objects.values_list("name", "kind"))
    assert (kinds["pages"], kinds["issued"], "in_print" in kinds) == ("number", "date", False)
    assert Relation.objects.get(name="wrote").from_type.name == "Writer"
    assert Table.objects.filter(name="book words").exists()
    assert not NodeType.objects.filter(name="Person").exists()
    assert not Draft.objects.exists()


def test_an_unused_column_is_added_with_one_press(wizard):
    wizard.start().step("mapping").submit(drop=wizard.row("activity")).submit(use="Activities")
    assert wizard.draft.definition["nodes"]["book"]["properties"]["activity"]["split"] == "|"


def test_the_schema_is_only_added_to(wizard):
    wizard.start().step("try")
    Property.objects.create(name="pages", kind="text")
    wizard.submit()
    assert Source.objects.filter(name="books").exists()
    assert Property.objects.get(name="pages").kind == "text"


def test_the_dry_run_tells_what_the_run_does_and_stores_nothing(wizard, catalogue):
    catalogue.ingest()
    rows = "".join(f"x{n},T{n},Bo Lind,{n + 1},2020-01-01,Analysing,maps,,no\n" for n in range(20))
    wizard.start(content=f"{BOOKS}{rows}b4,Thin,,few,,,,gone,\n,Nameless,,,,,,,\n")
    end = {"by": "by:id", "type": "Book", "id-0-origin": "template", "id-0-source": "book:{Sequel to}"}
    wizard.step("mapping").submit({"e-new-relation": "sequel"} | {f"e-new-to-{k}": v for k, v in end.items()})

    def counts():
        return {model: model._base_manager.count() for model in apps.get_models()}

    before, result = counts(), wizard.step("try").context["result"]
    assert counts() == before
    assert [(each.text, each.new) for each in result["candidates"]] == [
        ("maps", False),
        ("history", True),
        ("text", True),
        ("whistling", True),
    ]
    wizard.submit()
    run = catalogue.ingest("books")
    assert (result["nodes"], result["rejected"], result["dropped"]) == (run.nodes, 1, run.dropped)
    assert result["new_candidates"] == run.new_candidates
    assert sum(edges.waiting for edges in result["edges"]) == run.waiting_edges == 1


def test_yaml_gives_every_problem_its_line(wizard):
    text = wizard.edit("courses", "yaml").values()["yaml"]
    wrong = text.replace("type: Team", "type: Teem").replace("name: title", "name: titel")
    errors = wizard.submit(yaml=wrong).context["report"].errors
    assert {wrong.splitlines()[each.line - 1].strip() for each in errors} == {"type: Teem", "name: titel"}
    assert wizard.step("try").submit().status == 422
    assert Source.objects.get().mapping.versions.count() == 1

    wizard.step("yaml").submit(yaml=f"{text}nodes: [", go="try")
    assert (wizard.status, wizard.values()["yaml"]) == (422, f"{text}nodes: [")
    wizard.submit(yaml=text.replace("name: title", "name: id"), go="try").submit()
    assert Source.objects.get().mapping.current().definition["nodes"]["course"]["name"] == "id"


def test_two_editors_get_a_conflict(wizard, admin_client):
    wizard.edit("courses").submit({"n0-label-0-source": "id"}, go="try")
    Wizard(admin_client).edit("courses").submit({"n1-entry": "group"}, go="try").submit()
    assert wizard.submit().status == 409
    assert "group" in Source.objects.get().mapping.current().definition["nodes"]
    assert "Someone else changed this source" in wizard.text

    wizard.submit(overrule=wizard.context["seen"]).submit()
    assert Source.objects.get().mapping.current().definition["nodes"]["course"]["name"] == "id"


def test_a_change_to_other_settings_is_no_conflict(wizard, admin):
    wizard.edit("courses").submit({"n0-label-0-source": "id"}, go="try")
    edits.change(admin, Source.objects.get(), {"priority": 5})
    wizard.submit()
    source = Source.objects.get()
    assert (source.priority, source.mapping.current().number) == (5, 2)


def test_an_outdated_tab_changes_nothing(wizard, curator_client):
    wizard.edit("courses")
    Wizard(curator_client).open(wizard.address).submit(drop="n0")
    text = wizard.draft.text
    assert wizard.submit({"n0-type": "Team"}).status == 409
    assert wizard.draft.text == text


def test_half_filled_rows_are_pointed_out(wizard):
    wizard.edit("courses").submit({"n1-entry": "course", "n0-w-new-operand": "x"})
    assert (wizard.status, "Name the column to test." in wizard.text) == (422, True)
    assert "Another entry is called 'course'" in wizard.submit({"n0-w-new-column": "id"}).text
    assert "'id' is missing" in wizard.submit({"n1-entry": "team", "n-new-type": "Room"}).text
