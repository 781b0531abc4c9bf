"""The check that every test runs under: see tests/fixtures/templates.py."""

from django.template.loader import render_to_string


def test_an_undefined_variable_is_found_and_an_optional_one_is_not(undefined_variables):
    render_to_string("partials/toast.html", {"message": "Saved.", "level": "success"})
    assert undefined_variables == set()
    render_to_string("partials/toast.html", {"level": "success"})
    assert undefined_variables == {"partials/toast.html: message"}
    undefined_variables.clear()
