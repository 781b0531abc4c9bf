from importlib import import_module
from pathlib import Path

from tests.forms.support import forms_in


def test_every_form_has_a_test_that_submits_it():
    modules = [import_module(f"tests.forms.{path.stem}") for path in Path(__file__).parent.glob("test_*.py")]
    marks = [mark for module in modules for test in vars(module).values() for mark in marks_of(test)]
    claimed = [pattern for mark in marks if mark.name == "submits" for pattern in mark.args]
    assert forms_in("*") - forms_in(*claimed) == set()
    assert [pattern for pattern in claimed if not forms_in(pattern)] == []


def marks_of(test):
    return getattr(test, "__dict__", {}).get("pytestmark", ())
