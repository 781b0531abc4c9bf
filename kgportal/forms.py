from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    """Makes `{{ form }}` and `{{ form.field.as_field_group }}` match the stylesheet."""

    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"
