from typing import Literal

import pytest

from mappings.language.steps import registry
from mappings.language.steps.base import Step
from tests.projects.wizard.support import Wizard

pytestmark = pytest.mark.one_database

TOOLS = """\
id,Name,About,Tags,Formats,Owner
t1,Tagger,<p>Tags &amp; parses</p>,"tagged (PoS, lemma), parsed","[""a"", ""b""]",Ada Vale
t2,Parser,Parses,"parsed, aligned","[""b""]",Bo Lind
t3,Aligner,if T<Tc,aligned,[],Lind
"""


def properties(wizard):
    return wizard.draft.definition["nodes"]["tool"]["properties"]


def effects(wizard, property):
    [row] = wizard.page.xpath(f"//div[@class='value'][@aria-label='{property}']")
    return {
        line[0].text: line[1].xpath("span[@class='raw']/text()") or " ".join(line[1].text_content().split())
        for line in row.xpath(".//tbody/tr")
    }


@pytest.fixture
def tools(wizard):
    return wizard.start("tools.csv", TOOLS).step("mapping")


def test_steps_are_proposed_where_a_column_calls_for_them(tools):
    assert properties(tools) == {
        "about": {"column": "About", "steps": ["strip_html"]},
        "keyword": {"column": "Tags", "steps": [{"split_outside_brackets": ","}]},
        "format": {"column": "Formats", "steps": ["json"]},
        "owner": "Owner",
    }
    assert effects(tools, "keyword")["tagged (PoS, lemma), parsed"] == ["tagged (PoS, lemma)", "parsed"]
    assert effects(tools, "about")["<p>Tags &amp; parses</p>"] == ["Tags & parses"]
    assert tools.submit().draft.proposed


def test_steps_are_added_ordered_set_and_removed(tools):
    steps = f"{tools.row('owner')}-s"
    tools.submit({f"{steps}-add": "person_name"})
    assert effects(tools, "owner")["Ada Vale"] == ["Vale, Ada"]
    assert effects(tools, "owner")["Lind"].startswith("dropped It is not recognised")
    tools.submit({f"{steps}-add": "replace"})
    assert "Give either text or pattern." in tools.text
    tools.submit({f"{steps}-1-pattern": "^Lind", f"{steps}-1-with": "Cy Lind", "raise": f"{steps}-1"})
    replace = {"replace": {"pattern": "^Lind", "with": "Cy Lind"}}
    assert properties(tools)["owner"]["steps"] == [replace, "person_name"]
    assert effects(tools, "owner")["Lind"] == ["Lind, Cy"]
    tools.submit(drop=f"{steps}-0").submit(drop=f"{steps}-0")
    assert properties(tools)["owner"] == "Owner"


OPTIONS = {
    "replace": ({"text": " ", "with": "_"}, ["Bo_Lind"]),
    "format": ({"template": "<{value}>"}, ["<Bo Lind>"]),
    "compute": ({"formula": "{value} * 2"}, None),
    "split": ({"at": " "}, ["Bo", "Lind"]),
    "split_outside_brackets": ({"at": "i"}, ["Bo L", "nd"]),
    "extract": ({"pattern": "[A-Z]"}, ["B", "L"]),
    "skip": ({"values": "Lind\r\nBo Lind"}, "nothing"),
    "translate": (
        {"values": "Bo Lind => https://example.org/bo\r\nx =>", "unknown": "drop"},
        ["https://example.org/bo"],
    ),
    "lookup": ({"table": "owners"}, ["Bo Lind"]),
}


def test_every_step_can_be_set_and_is_then_kept(tools):
    steps = f"{tools.row('owner')}-s"
    for name in registry.BUILT_IN:
        options, gives = OPTIONS.get(name, ({}, None))
        tools.submit({f"{steps}-add": name})
        if options:
            tools.submit({f"{steps}-0-{key}": value for key, value in options.items()})
        [written] = properties(tools)["owner"]["steps"]
        assert isinstance(registry.read_step(written), registry.BUILT_IN[name])
        assert gives in (None, effects(tools, "owner")["Bo Lind"]), name
        assert properties(tools.submit({f"{steps}-add": "lower"}))["owner"]["steps"][0] == written
        tools.submit(drop=f"{steps}-1").submit(drop=f"{steps}-0")


def test_a_new_property_takes_several_values_once_it_is_split(tools):
    tools.submit({f"{tools.row('owner')}-s-add": "split_outside_brackets"})
    assert tools.draft.additions["properties"]["owner"] == {"type": "text", "many": True}


def test_a_translation_without_its_arrow_is_not_applied(tools):
    steps = f"{tools.row('owner')}-s"
    tools.submit({f"{steps}-add": "translate"}).submit({f"{steps}-0-values": "Lind: Bo"})
    assert tools.status == 422
    assert "Line 1 needs a text, => and its replacement." in tools.text


class Pad(Step):
    """Fills a text up."""

    main = "width"
    width: int
    side: Literal["left", "right"] = "left"
    stars: bool = True

    def apply(self, text, context):
        return (text.rjust if self.side == "left" else text.ljust)(self.width, "*" if self.stars else "0")


def test_the_step_of_a_plug_in_has_fields_for_its_options(tools, monkeypatch):
    monkeypatch.setattr(registry, "added", lambda: {"pad": Pad})
    monkeypatch.setattr("ingest.recipe.code_digest", lambda kind: "")
    steps = f"{tools.row('owner')}-s"
    assert "Fills a text up." in tools.submit({f"{steps}-add": "pad"}).text
    assert properties(tools.submit({f"{steps}-0-width": "6"}))["owner"]["steps"] == [{"pad": "6"}]
    tools.submit({f"{steps}-0-side": "right", f"{steps}-0-stars": ""})
    assert effects(tools, "owner")["Lind"] == ["Lind00"]


PLACES = "id,Name,Country,Open\np1,Louvre,FR,yes\np2,Prado,Spain,no\np3,Tate,UK,no\n"


def test_the_ready_made_vocabulary_that_fits_is_offered_and_then_used(wizard, admin_client):
    assert "An admin can add it" in wizard.start("places.csv", PLACES).text
    assert wizard.submit(ready_made="iso-3166").status == 403

    own = Wizard(admin_client).start("places.csv", PLACES)
    assert [(made.name, columns) for made, columns in own.context["offers"]] == [
        ("iso-3166", [("Country", 1)])
    ]
    assert own.submit(ready_made="iso-3166").context["offers"] == []
    assert own.draft.additions["properties"]["country"] == {"vocabularies": ["iso-3166"]}
