import pytest
import regex

from mappings.language.steps.base import Replacements
from mappings.models import Rule, Table
from mappings.resolution.rules import answers

MANY = [f"shelf {number} .*" for number in range(1200)]


@pytest.fixture
def compilations(monkeypatch):
    calls, compile = [], regex.compile
    monkeypatch.setattr(regex, "compile", lambda text, *flags: calls.append(text) or compile(text, *flags))
    return calls


def table_of(patterns):
    table = Table.objects.create(name="shelves")
    Rule.objects.bulk_create(
        Rule(table=table, value=each, lookup=each, match="pattern", action="ignore", position=place)
        for place, each in enumerate(patterns)
    )
    return table.pk


@pytest.mark.django_db
def test_a_large_table_compiles_each_pattern_once(compilations):
    table, content = table_of(MANY), Replacements(pattern={each: [each] for each in MANY})
    for text in ("box 1", "box 2", "shelf 1199 b"):
        found = [rule.value for rule in answers(table, {text: text}).get(text, [])]
        assert found == (content.find(text) or []) == ([MANY[-1]] if "shelf" in text else [])
    assert len(compilations) == len(MANY)


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"\d+ languages", "12  languages"),
        (r"\d+ languages", "12\u00a0lan\u00adguages"),
        (r"\d+-\d+", "1914–1918"),
        (r"a  b", "a  b"),
    ],
)
def test_a_pattern_covers_what_the_eye_sees(pattern, text):
    assert list(answers(table_of([pattern]), {text: text})) == [text]
    assert Replacements(pattern={pattern: ["x"]}).find(text) == ["x"]
