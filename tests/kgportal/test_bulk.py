import json

import pytest
from django.db import connection

from kgportal.db import bulk
from kgportal.models import Project


def test_inserting_takes_every_row_of_an_iterator_and_asks_nothing_for_none(db, django_assert_num_queries):
    Project.objects.all().delete()
    with django_assert_num_queries(0):
        bulk.insert_with_defaults(Project, ("id", "name"), iter(()))
    bulk.insert_with_defaults(Project, ("id", "name"), iter([(1, "First")]))
    assert Project.objects.get().name == "First"


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite compiles no query to machine code.")
def test_postgresql_does_not_compile_queries(db):
    with connection.cursor() as cursor:
        cursor.execute("SHOW jit")
        assert cursor.fetchone() == ("off",)


@pytest.mark.parametrize("field", ["id", "name"])
def test_no_values_match_nothing_in_a_column_of_any_type(db, field):
    Project.get()
    among_none = {f"{field}__in": bulk.each_of([])}
    assert (Project.objects.filter(**among_none).count(), Project.objects.exclude(**among_none).count()) == (
        0,
        1,
    )


def test_many_values_are_spelled_as_json_dumps_spells_each():
    texts = ["", "a,\nNaN,\nb", "\0", 'Zoë "😀" \\', "null"]
    values = [*texts, [], {}, True, 3, {"add": texts, "with": "", "value": None, "in": [[1, [2]], {}]}]
    assert bulk.as_json([None, *values, None]) == [None, *map(json.dumps, values), None]
    assert bulk.as_json([]) == []


def test_text_that_is_json_already_is_not_spelled_again():
    spelled = bulk.JsonText('{"a": [1]}')
    assert bulk.as_json([spelled, None]) == ['{"a": [1]}', None]
    assert bulk.as_json([spelled, '{"a": [1]}']) == ['{"a": [1]}', json.dumps('{"a": [1]}')]


def test_any_text_is_found_among_many(db):
    names = ["plain", 'a "quote"', "back\\slash", "a,b}", "NULL"]
    Project.objects.all().delete()
    for name in names:
        project = Project.objects.update_or_create(pk=1, defaults={"name": name})[0]
        assert list(Project.objects.filter(name__in=bulk.each_of([name, "other"]))) == [project]
        assert not Project.objects.filter(name__in=bulk.each_of(sorted({*names} - {name}))).exists()
