"""The pages for importing from an address or a Skosmos server."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from kgportal.accounts.roles import check_role, requires
from kgportal.errors import PortalError
from kgportal.models import Role
from kgportal.web.error_pages import is_htmx
from kgportal.web.forms import EncodingField, errors_shown_on
from vocabularies.models import Origin
from vocabularies.origins import following
from vocabularies.skosmos.download import list_vocabularies


class ServerForm(forms.Form):
    url = forms.CharField(
        label="Address of the server",
        max_length=500,
        help_text="Its start page or its API, such as https://skosmos.example.org/rest/v1/.",
    )


class FollowingForm(forms.Form):
    field_order = ["url", "remote_id"]

    code = forms.CharField(
        required=False,
        help_text="Its name here; by default, its name there. "
        "Give the code of an existing vocabulary to fetch a new version of that.",
    )
    refresh = forms.ChoiceField(
        label="Check for a new version",
        choices=Origin.Refresh.choices,
        initial=Origin.Refresh.WEEKLY,
        help_text="A new version waits until an admin has seen its differences and applies it.",
    )


class ChoiceForm(FollowingForm):
    url = forms.CharField(max_length=500, widget=forms.HiddenInput)
    remote_id = forms.CharField(label="Vocabulary", max_length=200, widget=forms.Select)


class AddressForm(FollowingForm):
    url = forms.CharField(
        label="Address of the file",
        max_length=500,
        help_text="Such as http://purl.obolibrary.org/obo/doid.obo. It may be gzipped.",
    )
    encoding = EncodingField()


@requires(Role.ADMIN)
def address(request: HttpRequest) -> HttpResponse:
    form = AddressForm(
        request.POST if request.method == "POST" else None, initial={"code": request.GET.get("code")}
    )
    if form.is_valid():
        with errors_shown_on(form):
            return redirect(following.follow(**form.cleaned_data))
    return render(
        request, "vocabularies/origins/address.html", {"form": form, "origins": Origin.objects.all()}
    )


@requires(Role.ADMIN)
def servers(request: HttpRequest) -> HttpResponse:
    posted = request.method == "POST"
    server = ServerForm(request.POST if posted else None)
    context: dict[str, Any] = {"server": server, "origins": Origin.objects.all()}
    if server.is_valid():
        url = server.cleaned_data["url"]
        choice = ChoiceForm(request.POST if "remote_id" in request.POST else None, initial={"url": url})
        if choice.is_valid():
            with errors_shown_on(choice):
                return redirect(following.follow(**choice.cleaned_data))
        try:
            titles = list_vocabularies(url)
        except PortalError as error:
            server.add_error("url", str(error))
        else:
            options = [(id, f"{title} ({id})") for id, title in titles.items()]
            choice.fields["remote_id"].widget.choices = sorted(options, key=lambda each: each[1].casefold())
            context |= {"choice": choice, "count": len(titles)}
    return render(request, "vocabularies/origins/skosmos.html", context)


def origin(request: HttpRequest, code: str) -> HttpResponse:
    origin = get_object_or_404(Origin, code=code)
    if request.method == "POST":
        check_role(request.user, Role.ADMIN)
        if "forget" in request.POST:
            origin.delete()
            messages.success(request, f"'{code}' is no longer fetched from {origin.url}.")
            return redirect(origin.vocabulary or "vocabularies:list")
        if "check" in request.POST:
            following.request_check(origin)
        else:
            following.set_refresh(origin, request.POST.get("refresh", ""))
            messages.success(request, "Saved the schedule.")
        return redirect(origin)
    if is_htmx(request):
        if not origin.active:
            return HttpResponseClientRefresh()
        return render(request, "vocabularies/origins/progress.html", {"origin": origin})
    if origin.vocabulary:
        return redirect("mappings:updates", code)
    return render(request, "vocabularies/origins/first.html", {"origin": origin})
