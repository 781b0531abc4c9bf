"""Any account may read; writing needs a role. `CuratorWrites` is the default."""

from typing import TYPE_CHECKING

from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from kgportal.accounts.roles import has_role
from kgportal.models import Role

if TYPE_CHECKING:
    from rest_framework.views import APIView


class CuratorWrites(BasePermission):
    role = Role.CURATOR
    message = "This needs the curator role."

    def has_permission(self, request: Request, view: "APIView") -> bool:
        return has_role(request.user, Role.VIEWER if request.method in SAFE_METHODS else self.role)


class AdminWrites(CuratorWrites):
    role = Role.ADMIN
    message = "This needs the admin role."
