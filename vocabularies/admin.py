from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from kgportal.admin import PortalAdmin
from kgportal.models import Role
from vocabularies.actions import save_vocabulary
from vocabularies.forms import SettingsForm
from vocabularies.models import Vocabulary


@admin.register(Vocabulary)
class VocabularyAdmin(PortalAdmin):
    write_role = Role.ADMIN
    form = SettingsForm
    fields = ["code", *SettingsForm.Meta.fields, "scheme", "licence", "file_name", "imported_at"]
    list_display = ["code", "title", "closed", "imported_at"]
    list_filter = ["closed"]
    search_fields = ["code", "title"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*(["code"] if obj else []), "scheme", "licence", "file_name", "imported_at"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """The settings page deletes, and first checks what uses the vocabulary."""
        return False

    def save_model(self, request: HttpRequest, obj: Vocabulary, form: Any, change: bool) -> None:
        settings = {name: form.cleaned_data[name] for name in SettingsForm.Meta.fields}
        obj.pk = save_vocabulary(obj.code, **settings).pk
