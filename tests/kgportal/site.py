"""The portal's URLs, with small views that use the shared parts as the apps do."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from rest_framework.response import Response
from rest_framework.views import APIView

from kgportal import urls
from kgportal.accounts.forms import NewAccountForm
from kgportal.accounts.roles import requires
from kgportal.api.permissions import AdminWrites
from kgportal.errors import ConflictError, PortalError
from kgportal.models import Role, Token
from kgportal.urls import handler400, handler403, handler404, handler500  # noqa: F401
from kgportal.web.pagination import page_of

ERRORS = {"plain": PortalError("No <b> column."), "conflict": ConflictError("Taken."), "bug": ValueError("x")}


def fail(request, kind):
    raise ERRORS[kind]


def save(request):
    messages.success(request, "Saved it.")
    return HttpResponse("<tr><td>New row</td></tr>")


def look_up(request):
    offset = int(request.GET.get("offset", 0))
    return HttpResponse(len(Token.objects.filter(user__in=[request.GET.get("user", 1)])[offset : offset + 1]))


def components(request):
    form = NewAccountForm({"name": "not a name"})
    context = {"page": page_of(request, range(5000)), "form": form, "now": timezone.now()}
    return render(request, "components.html", context)


class Api(APIView):
    def get(self, request, kind="", **kwargs):
        return fail(request, kind) if kind else Response({})

    post = get


urlpatterns = [
    path("fail/<kind>/", fail),
    path("save/", requires(Role.CURATOR)(save)),
    path("look-up/", look_up),
    path("components/", components),
    path("api/v1/fail/<kind>/", Api.as_view()),
    path("api/v1/for-admins/", Api.as_view(permission_classes=[AdminWrites])),
    path("api/v1/sources/<name>/runs/", Api.as_view()),
    path("api/v1/runs/<pk>/", Api.as_view()),
    *urls.urlpatterns,
]
