"""Numbers and dates whose reading depends on their file's types, or on the rest of their column."""

import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ingest.mapper import survey
from ingest.readers.base import BATCH_SIZE

THING = "nodes: {thing: {type: Thing, id: id, properties: {%s}}}"
COMMA = "read: {decimal: ','}\n"


def table(*values):
    return "id\tv\n" + "".join(f"{number}\t{value}\n" for number, value in enumerate(values))


def first_of(build, values, property="size", value="v", options=""):
    build(options + THING % f"{property}: {value}", table(*values), "data.tsv")
    return build.of(property).get("0")


@pytest.mark.parametrize(
    ("values", "read"),
    [
        (["3.750", "1.020,75", "8,5"], 3750),
        (["3.750", "1.020.750"], 3750),
        (["3,750", "8,5"], 3.75),
        (["3,750", "1,020.75"], 3750),
        (["3.750", "8.5"], 3.75),
        (["3.750", "8.125", "12"], 3.75),
        (["3.750", "8.000", "12.500"], 3.75),
        (["3.750", "8.000", "12"], None),
        (["3.750", "8,5"], None),
        (["3.750", "8,125"], None),
        (["3.750", "8.5", "1.020,75"], None),
    ],
)
def test_a_column_shows_its_decimal_mark(build, values, read):
    assert first_of(build, values) == (read and pytest.approx(read))
    assert bool(build.noted("'" + values[0], "ambiguous", "read.decimal")) == (read is None)


def test_a_fraction_is_doubted_where_the_other_columns_have_commas(build):
    build(THING % "size: weight, n: {compute: '{price} * 2'}", "id;weight;price\na;3.750;8,5\n")
    assert (build.of("size"), build.of("n")) == ({}, {"a": 17})


@pytest.mark.parametrize(
    ("value", "read"),
    [
        ("{compute: '{v} / 1000'}", 3.75),
        ("{column: v, steps: [{compute: '{value} / 1000'}, float]}", 3.75),
        ("{column: v, rules: {min: 100}}", 3750),
        ("{first: [v]}", 3750),
    ],
)
def test_formulas_steps_and_rules_read_by_the_same_mark(build, value, read):
    assert first_of(build, ["3.750", "1.020,75"], value=value) == read


def test_conditions_and_loops_read_by_the_same_mark(build):
    mapping = """
        nodes:
          thing:
            type: Thing
            for_each: {column: v, split: '|', as: item}
            where: {item: {gt: 2000}}
            id: id
            properties: {size: {column: item, steps: [{replace: {text: ' kg'}}]}}
        """
    assert build(mapping, table("3.750|12", "1.020,75"), "data.tsv").of("size") == {"0": 3750}


def test_a_step_that_fails_the_run_is_not_tried_on_rows_that_are_left_out(build):
    value = "{column: v, steps: [{translate: {values: {one: '1'}, unknown: fail}}]}"
    mapping = f"nodes: {{thing: {{type: Thing, id: id, where: {{id: '0'}}, properties: {{n: {value}}}}}}}"
    assert build(mapping, table("one", "other"), "data.tsv").of("n") == {"0": 1}


def test_the_mark_comes_from_the_whole_input_and_a_rerun_follows_it(build):
    filler = ["7"] * BATCH_SIZE
    assert first_of(build, ["3.750", *filler]) == 3.75
    assert first_of(build, ["3.750", *filler, "1.020,75"]) == 3750
    assert build.run.records_added == 2
    assert first_of(build, ["3.750", *filler]) == 3.75


def test_an_input_without_doubtful_values_is_read_once(build, monkeypatch):
    monkeypatch.setattr(survey, "_survey", lambda *arguments: pytest.fail("It was read again."))
    assert first_of(build, ["8,5", "1.020,75"]) == 8.5


@pytest.mark.parametrize(
    ("value", "read"),
    [
        ("v", 4.125),
        ("{first: [none, v]}", 4.125),
        ("{join: [none, v]}", 4.125),
        ("{template: '-{v}'}", -4.125),
        ("{column: v, split: ';', steps: [squeeze], rules: {max: 5}}", 4.125),
        ("{compute: '{v} + 1'}", 5.125),
        ("{column: v, steps: [{compute: '{value} + 1'}, {compute: '{value} + 1'}]}", 6.125),
        ("{column: packed, steps: [{json: v}]}", 4.125),
    ],
)
def test_a_typed_number_is_not_read_again(build, value, read):
    records = [{"id": "a", "v": 4.125, "packed": '{"v": 4.125}'}, {"id": "b", "v": " ", "none": ""}]
    assert build(COMMA + THING % f"size: {value}", records).of("size") == {"a": read}


def test_a_typed_number_differs_from_the_same_text(build):
    mapping = COMMA + "nodes: {thing: {type: Thing, id: id, where: {v: {lt: 10}}}}"
    assert set(build(mapping, [{"id": "a", "v": 4.125}, {"id": "b", "v": "4.125"}]).nodes) == {"a"}


def test_typed_numbers_say_nothing_of_the_texts_beside_them(build):
    records = [{"id": "a", "v": 4.5}, {"id": "b", "v": "4.125"}, {"id": "c", "v": "1.000,5"}]
    assert build(THING % "size: v", records).of("size") == {"a": 4.5, "b": 4125, "c": 1000.5}


def test_a_number_in_parquet_is_not_read_again(build):
    file = io.BytesIO()
    pq.write_table(pa.table({"id": ["a"], "v": [4.125], "price": ["8,5"]}), file)
    (build.catalogue.folder / "data.parquet").write_bytes(file.getvalue())
    build("fetch: {file: data.parquet}\n" + THING % "size: v, n: {compute: '{price} * 2'}", "")
    assert build.of("size") == {"a": 4.125}


@pytest.mark.parametrize(
    ("values", "options", "read"),
    [
        (["2009-10", "2009-11", "2020-13"], "", "2009-10"),
        (["2009-10", "2013-14"], "", None),
        (["2009-10", "2013-14"], "read: {date_order: ymd}\n", "2009-10"),
        (["1850-03", "1850-51"], "", "1850-03"),
    ],
)
def test_a_month_is_doubted_among_spans_of_years(build, values, options, read):
    assert first_of(build, values, "day", options=options) == read
    assert build.noted("also holds spans") == (read is None)
