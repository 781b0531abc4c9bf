import json
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mappings.language import conversion
from mappings.language.conversion import convert
from mappings.language.literals import typed


def one(text, kind, **options):
    [value], [reason] = convert(pd.Series([text], dtype="str"), kind, **options)
    assert pd.isna(value) != pd.isna(reason)
    return reason if pd.isna(value) else value


RIGHT = {
    ("integer", "2019"): [
        "2019",
        "2019.0",
        "2019,00",
        "+02019",
        "2 019",
        "2\u202f019",
        "2'019",
        "2.019e3",
        "２０１９",
    ],
    ("integer", "1234567"): ["1,234,567", "1.234.567", "12,34,567"],
    ("integer", "0"): ["-0", "0.0"],
    ("number", "-1234.5"): ["-1234.50", "−1234,5", "-1.234,5", "-1,234.5", "-1 234,5"],
    ("number", "0.005"): ["0,005", ".005", "5E-03"],
    ("number", "1.234"): ["1.234", "1,2340"],
    ("number", "1.5e-30"): ["1.50E-30"],
    ("boolean", "true"): ["TRUE", "Yes", "1", "WAHR"],
    ("boolean", "false"): ["False", "n", "0"],
    ("date", "2020-04-23"): [
        *[
            "2020-04-23",
            "2020/4/23",
            "20200423",
            "23/04/2020",
            "4/23/2020",
            "23-Apr-2020",
            "April 23rd, 2020",
        ],
        *[
            "2020-04-23T23:30:00-05:00",
            "2020-04-23 00:00:00",
            "4/23/2020 9:30 PM",
            "2020-04-23Z",
            "2020年4月23日",
            "2020–04–23",
            "2020. 04. 23.",
            "23/4-2020",
        ],
        *["Thu, 23 Apr 2020 10:00:00 GMT", "23 de abril de 2020", "23. April 2020", "23 avr. 2020"],
    ],
    ("date", "2020-04-03"): ["03.04.2020", "2020-4-3", "3 April 2020", "Apr 3, 2020"],
    ("date", "2020-04-04"): ["04/04/2020"],
    ("date", "2019-05"): ["2019-05", "5/2019", "May 2019", "2019/05", "2019\u201105", "2019年5月"],
    ("date", "1901-02"): ["1901-02"],
    ("url", "https://doi.org/10.1002/(A)1:2%3C3::B%3E4;2-%23"): [
        "10.1002/(A)1:2<3::B>4;2-#",
        "https://doi.org/10.1002/(A)1:2<3::B>4;2-#",
        "doi:10.1002/(A)1:2%3C3::B%3E4;2-%23",
    ],
    ("url", "https://doi.org/10.1002/a%3Fb%25%5B1%5D"): ["10.1002/a?b%[1]"],
    ("url", "https://tate.org.uk"): ["tate.org.uk"],
    **{
        ("url", text): [text]
        for text in (
            "https://web.archive.org/web/2019/https://a.example/x;v=1,2",
            "https://a.example/login?next=https://b.example/",
            "https://doi.org/10.1000/x#part",
        )
    },
    ("date", "2019"): ["2019", "2019.0"],
    ("url", "https://www.example.org/a%20b"): ["HTTPS://www.example.org/a b", "www.example.org/a%20b"],
    ("url", "https://doi.org/10.1000/x"): ["doi:10.1000/x", "10.1000/x", "<https://doi.org/10.1000/x>"],
    ("url", "http://münchen.example:8080/é"): ["http://münchen.example:8080/é"],
    ("text", "007"): ["007"],
}


@pytest.mark.parametrize(
    ("kind", "text", "canonical"),
    [(kind, text, right) for (kind, right), texts in RIGHT.items() for text in texts],
)
def test_spellings(kind, text, canonical):
    assert one(text, kind) == canonical


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("integer", "1.5", "not a whole number"),
        ("integer", "1.000", "read.decimal"),
        ("integer", "1e30", "too large"),
        ("number", "1,234", "read.decimal"),
        ("number", "1e999", "range"),
        *[
            ("number", text, "not a number")
            for text in ("nan", "inf", "1,2,3", "1 2", "1_0", "5%", "1.2.2020")
        ],
        ("boolean", "maybe", "neither"),
        ("date", "03/04/2020", "2020-04-03 or 2020-03-04. Set read.date_order"),
        ("date", "23/04/20", "two digits"),
        ("date", "43831", "spreadsheet"),
        *[("date", text, "not a date") for text in ("2021-02-29", "2020-13-01", "c. 1900", "May", "-", "1")],
        *[
            ("url", text, "not a web address")
            for text in ("javascript:alert(1)", "see site", "a.pdf", "http://", "a@b.org")
        ],
        *[
            ("date", text, "span of time")
            for text in (
                *[
                    "1761–3",
                    "1803–11",
                    "1803 — 11",
                    "1803--11",
                    "1803 - 11",
                    "1761-62",
                    "1999/00",
                    "2019-2020",
                ],
                *["1761–", "1761-", "1761/2-3", "3–4/2020", "1761-05–06", "May 10-12"],
            )
        ],
        *[
            ("date", text, "a month or a span")
            for text in ("1761-3", "1761/3", "1761.3", "1761 3", "2009/10")
        ],
        *[
            ("url", text, "file's name")
            for text in ("scan.tif", "README.md", "a.tar.gz", "my_map.de", "a.php?b=1")
        ],
        *[
            ("url", text, "more than one .*split")
            for text in (
                *[
                    f"https://a.example/x{mark}https://b.example"
                    for mark in (" ", ";", ",", ", ", "|", "\n", "")
                ],
                *[
                    "https://a.example;www.b.example",
                    "http://a.example/ ftp://b.example",
                    "10.1000/a;10.1000/b",
                ],
                "https://a.example/x; example.org",
            )
        ],
    ],
)
def test_reasons(kind, text, cause):
    assert re.match(f"'{re.escape(text)}' .*{cause}", one(text, kind))


@pytest.mark.parametrize(
    ("kind", "text", "options", "result"),
    [
        ("date", "03/04/2020", {"date_order": "dmy"}, "2020-04-03"),
        ("date", "03.04.2020", {"date_order": "mdy"}, "2020-03-04"),
        ("date", "2020-04-03", {"date_order": "dmy"}, "2020-04-03"),
        ("date", "3-Apr-85", {"date_order": "mdy"}, "1985-04-03"),
        ("date", "2009/10", {"date_order": "ymd"}, "2009-10"),
        ("date", "20/04/03", {"date_order": "ymd"}, "2020-04-03"),
        (
            "date",
            "23/04/2020",
            {"date_order": "mdy"},
            "'23/04/2020' is not a date with mdy as read.date_order.",
        ),
        ("number", "1,234", {"decimal": ","}, "1.234"),
        ("number", "1,234", {"decimal": "."}, "1234"),
        ("number", "1.234", {"decimal": ","}, "1234"),
        ("number", "1,5", {"decimal": "."}, "'1,5' is not a number with '.' as read.decimal."),
    ],
)
def test_settings(kind, text, options, result):
    assert one(text, kind, **options) == result


def test_a_value_is_judged_alone_and_keeps_its_place():
    values, reasons = convert(pd.Series(["23/04/2020", "03/04/2020", "2020"], [5, 5, 2], "str"), "date")
    assert values.index.tolist() == reasons.index.tolist() == [5, 5, 2]
    assert values.fillna("").tolist() == ["2020-04-23", "", "2020"]
    assert reasons.notna().tolist() == [False, True, False]


def test_no_values():
    assert [len(result) for result in convert(pd.Series([], dtype="str"), "date")] == [0, 0]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.data(), st.sampled_from(sorted(conversion._CLEAN)))
def test_the_fast_path_changes_nothing(data, kind):
    text = data.draw(st.from_regex(conversion._CLEAN[kind], fullmatch=True))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(conversion._CLEAN, kind, "")
        assert one(text, kind) == text


def test_clarin_s_addresses_are_kept(shared):
    families = json.loads((shared / "data/clarin-families/all_crf_items.json").read_bytes())
    addresses = [url for family in families for item in family if (url := item["URL"].strip())]
    assert convert(pd.Series(addresses, dtype="str"), "url")[0].tolist() == addresses


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("7", "integer", 7),
        ("7", "number", 7),
        ("1.5e-30", "number", 1.5e-30),
        ("false", "boolean", False),
        ("7", "text", "7"),
        ("007", "integer", "007"),
        ("1e999", "number", "1e999"),
        ("2e-1200", "number", "2e-1200"),
    ],
)
def test_typed(text, kind, value):
    assert repr(typed(text, kind)) == repr(value)


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("https://example.org/a; example.de/b", "more than one"),
        ("https://example.org/a and example.de", "more than one"),
        ("https://example.org/a, mailto:ada@example.de", "more than one"),
        ("https://example.org/a、https://example.jp", "more than one"),
        ("https://example.org/a+https://example.de", "more than one"),
        ("https://example.org/a (accessed 3 May 2020)", "with a remark"),
        ("triples.nt", "a file's name"),
        ("https://example.org/maps, plans.pdf", "https://example.org/maps,%20plans.pdf"),
        ("https://example.org/scan (2)", "https://example.org/scan%20(2)"),
        ("DOI 10.1234/abc", "https://doi.org/10.1234/abc"),
        ("https://doi.org/10.1234/1%3C3%3E3.0.CO;2-#", "https://doi.org/10.1234/1%3C3%3E3.0.CO;2-%23"),
    ],
)
def test_an_address_is_told_from_what_stands_beside_it(text, result):
    assert result in one(text, "url")
