"""Django admin follows roles. Admins see every model; curators, those registered with `PortalAdmin`."""

from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest

from kgportal.accounts.roles import has_role
from kgportal.models import Role


class PortalAdmin(admin.ModelAdmin):
    """Curators may look; `write_role` may add, change and delete."""

    write_role = Role.CURATOR

    def may_write(self, request: HttpRequest) -> bool:
        return has_role(request.user, self.write_role)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return has_role(request.user, Role.CURATOR)

    def has_view_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return has_role(request.user, Role.CURATOR)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.may_write(request)

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.may_write(request)

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return self.may_write(request)


class ReadOnlyAdmin(PortalAdmin):
    """Its objects change only through its actions, which call the same functions as the pages."""

    def may_write(self, request: HttpRequest) -> bool:
        return False
