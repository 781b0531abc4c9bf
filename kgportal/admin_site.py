from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import reverse


class AdminSite(admin.AdminSite):
    site_header = "kgportal admin"
    site_title = "kgportal"
    index_title = "Bulk editing"

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """The portal has one sign-in page."""
        if request.user.is_authenticated and not self.has_permission(request):
            raise PermissionDenied("This needs the curator role.")
        return redirect_to_login(request.GET.get("next", reverse("admin:index")))
