import json
import re

import pytest

from kgportal.errors import PortalError
from kgportal.formats import xpaths
from kgportal.jobs import cancellation
from tests.ingest.readers.support import pairs, read_file

CUBIC = "count(//row[//row[//row[@n = //row/@n]]])"


def rows(count, records="//row", **options):
    text = "".join(f'<row n="{n}"><a>a{n}</a><b>b{n}</b></row>' for n in range(count))
    return read_file("a.xml", f'<all n="top"><t>T</t>{text}</all>', records=records, **options)


def test_a_slow_xpath_is_stopped(monkeypatch):
    monkeypatch.setattr(xpaths, "SECONDS", 1)
    with pytest.raises(PortalError, match=rf"'{re.escape(CUBIC)}' was stopped\. It takes longer than 1 s"):
        rows(500).records.values(CUBIC)


def test_so_is_one_that_is_slow_only_over_many_records(monkeypatch):
    monkeypatch.setattr(xpaths, "SECONDS", -1)
    with pytest.raises(PortalError, match=r"'a \| b' was stopped\. It takes longer"):
        rows(2).records.values("a | b")


@pytest.mark.parametrize("column", ["//a", "../row/a", "following-sibling::row/a", "//a | //b"])
def test_an_xpath_may_not_give_every_record_the_whole_file(monkeypatch, column):
    monkeypatch.setattr(xpaths, "MOST_VALUES", 1000)
    records = rows(200).records
    for use in (records.values, records.parts):
        with pytest.raises(
            PortalError, match=rf"'{re.escape(column)}' was stopped\. It gives over 1,000 values"
        ):
            use(column)
    assert set(records.values("string(//a)")) == {"a0"}


def test_nor_its_whole_text(monkeypatch):
    monkeypatch.setattr(xpaths, "MOST_CHARACTERS", 1000)
    with pytest.raises(PortalError, match="over 1,000 characters"):
        rows(200).records.values("..")


def test_cancelling_stops_an_xpath(monkeypatch):
    def cancelled():
        raise InterruptedError

    monkeypatch.setattr(cancellation, "SECONDS_BETWEEN_CHECKS", 0)
    with pytest.raises(InterruptedError), cancellation.cancellable(cancelled):
        rows(500, records=f"//row[{CUBIC}]")


def test_ordinary_columns_need_no_process_of_their_own(monkeypatch):
    monkeypatch.delattr(xpaths, "run_limited")
    expected = {
        "a[1]": ["a0", "a1"],
        ".//b": ["b0", "b1"],
        "count(.//b)": ["1", "1"],
        "*[local-name()='a'][contains(., '1')]": ["a1"],
        "b | .//a": ["a0", "b0", "a1", "b1"],
        "../@n": ["top", "top"],
        "/all/t": ["T", "T"],
        "normalize-space(.)": ["a0b0", "a1b1"],
    }
    result = rows(2, records="//row[@n != '|']")
    assert {column: result.column(column) for column in expected} == expected


def test_other_columns_give_the_same_elements():
    records = rows(3, records="/all/row[a != b][position() > 1]").records
    assert pairs(records.values("child::b | a")) == [(0, "a1"), (0, "b1"), (1, "a2"), (1, "b2")]
    assert pairs(records.parts("preceding-sibling::*[1]")[1].values("/@n")) == [(0, "0"), (1, "1")]


@pytest.mark.parametrize(
    "path",
    [
        "a" + " | [@, @]" * 40,
        "a" + " | [@, @][]" * 40,
        "a" + " | {x: @, y: @}" * 40 + " | to_string(@)",
        "a" + " | join('', [@, @])" * 40,
        "join(long, many)",
    ],
    ids=range(5),
)
def test_a_jmespath_that_swells_is_stopped(path):
    text = json.dumps({"a": "text", "long": "a" * 100_000, "many": ["a"] * 2000})
    with pytest.raises(PortalError, match=f"'{re.escape(path)}' needs more time or memory"):
        read_file("a.json", text, records=path)


def test_so_is_a_column_that_goes_round_links():
    people = ", ".join(f"<urn:p{n}>" for n in range(200))
    turtle = "".join(f"<urn:p{n}> a <urn:P> ; <urn:knows> {people} ." for n in range(200))
    with pytest.raises(PortalError, match=r"'knows\.knows\.knows' needs more"):
        read_file("a.ttl", turtle).records.values("knows.knows.knows")


def test_a_long_filter_is_within_the_limit():
    records = "[?" + " || ".join(f"id == 'x{n}'" for n in range(50)) + "]"
    text = json.dumps([{"id": f"x{n}"} for n in range(300)])
    assert len(read_file("a.json", text, records=records).records) == 50


def test_the_limit_grows_with_the_file():
    text = json.dumps([{"id": n, "kind": "x"} for n in range(5000)])
    assert len(read_file("a.json", text, records="[?kind == 'x' && id >= `0`].{n: id}").records) == 5000
