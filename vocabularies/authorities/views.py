from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from kgportal.accounts.roles import check_role, requires
from kgportal.models import Role
from kgportal.web.error_pages import is_htmx
from kgportal.web.forms import errors_shown_on
from vocabularies.authorities import services
from vocabularies.models import Authority


class ServiceForm(forms.Form):
    url = forms.CharField(
        label="Address of the service",
        max_length=500,
        help_text="As you would give it to OpenRefine. Wikidata's is https://wikidata.reconci.link/en/api, "
        "and the Getty's https://services.getty.edu/vocab/reconcile/.",
    )
    type = forms.CharField(
        required=False,
        max_length=500,
        help_text="The service's id for the kind of thing to look among, such as Q5 for people in Wikidata, "
        "or /aat for the Getty's thesaurus.",
    )


class NewServiceForm(ServiceForm):
    code = forms.CharField(help_text="How properties and projects name the vocabulary, for good.")
    title = forms.CharField(required=False)


@requires(Role.ADMIN)
def new(request: HttpRequest) -> HttpResponse:
    form = NewServiceForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_shown_on(form):
            return redirect("authorities:service", services.add_authority(**form.cleaned_data).code)
    return render(request, "vocabularies/authorities/new.html", {"form": form})


def service(request: HttpRequest, code: str) -> HttpResponse:
    authority = get_object_or_404(Authority.objects.select_related("vocabulary"), vocabulary__code=code)
    vocabulary = authority.vocabulary
    form = ServiceForm(initial={"url": authority.shown_url, "type": authority.type})
    if request.method == "POST":
        check_role(request.user, Role.ADMIN)
        if "drop" in request.POST:
            services.drop_service(vocabulary)
            messages.success(request, f"{vocabulary} has no service now. The chosen concepts stay.")
            return redirect(vocabulary)
        if "again" in request.POST:
            services.ask_again(authority)
            return redirect(authority)
        if (form := ServiceForm(request.POST)).is_valid():
            with errors_shown_on(form):
                services.set_service(vocabulary, **form.cleaned_data)
                messages.success(request, "Saved the service.")
                return redirect(authority)
    context = {
        "vocabulary": vocabulary,
        "authority": authority,
        "form": form,
        "answered": authority.answers.exclude(answered=None).count(),
        "waiting": authority.answers.filter(answered=None).count(),
    }
    return render(
        request, f"vocabularies/authorities/{'state' if is_htmx(request) else 'service'}.html", context
    )
