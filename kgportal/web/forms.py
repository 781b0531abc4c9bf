from django import forms
from django.forms.renderers import TemplatesSetting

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
