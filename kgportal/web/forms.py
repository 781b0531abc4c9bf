from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting

from kgportal.errors import PortalError
from kgportal.formats.text import ENCODING_HELP, check_encoding


class Renderer(TemplatesSetting):
    """Makes `{{ form }}` and `{{ form.field.as_field_group }}` match the stylesheet."""

    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class EncodingField(forms.CharField):
    """For every form that imports a table."""

    def __init__(self) -> None:
        super().__init__(required=False, help_text=ENCODING_HELP)

    def validate(self, value: str) -> None:
        try:
            check_encoding(value or "utf-8")
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error


@contextmanager
def errors_shown_on(form: forms.BaseForm) -> Iterator[None]:
    """A `PortalError` ends the block and becomes the form's error, so that the page keeps what was typed."""
    try:
        yield
    except PortalError as error:
        form.add_error(None, str(error))


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """The values of a form that is not shown again. Its errors become a `PortalError`."""
    if not form.is_valid():
        raise PortalError("\n".join(f"{field.label}: {error}" for field in form for error in field.errors))
    return form.cleaned_data
