"""The schema's page, and the forms for its elements and the project's settings."""

from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from kgportal.accounts.roles import requires, user_of
from kgportal.models import Project, Role
from kgportal.web.forms import errors_shown_on
from mappings.history.messages import announce
from mappings.history.optimistic_lock import version_of
from mappings.models import KEYWORD, NAME, NodeType, Property, Relation
from mappings.schema.declarations import declarations
from mappings.schema.edits import delete_element, save_element
from mappings.schema.forms import FORMS, ProjectSettingsForm
from mappings.schema.settings import SUBJECT, ProjectSettings, save_settings
from mappings.schema.spec import NOUNS


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    sources = Count("fields__mapping", filter=Q(fields__active=True), distinct=True)
    context = {
        "project": Project.get(),
        "types": NodeType.objects.select_related("is_a"),
        "properties": Property.objects.annotate(sources=sources)
        .prefetch_related("vocabularies")
        .order_by("name"),
        "relations": Relation.objects.select_related("from_type", "to_type"),
    }
    return render(request, "mappings/schema/overview.html", context)


@require_http_methods(["GET", "POST"])
@requires(Role.ADMIN)
def element(request: HttpRequest, section: str, name: str = "") -> HttpResponse:
    declared = declarations().get(section, {}).get(name)
    if section not in FORMS or (name and declared is None):
        raise Http404
    if "delete" in request.POST:
        announce(request, delete_element(user_of(request), section, name))
        return redirect("mappings:schema")
    initial = {} if declared is None else {"name": name, "seen": version_of(declared), **declared}
    form = FORMS[section](request.POST or None, initial=initial)
    if form.is_valid():
        given = form.cleaned_data
        with errors_shown_on(form):
            made = save_element(
                user_of(request), section, given["name"], form.declaration(), given["seen"], given["note"]
            )
            announce(request, made)
            return redirect("mappings:schema")
    context = {
        "form": form,
        "title": f"{NOUNS[section].capitalize()} {name}" if name else f"New {NOUNS[section]}",
        "deletable": name and not (section == "properties" and name in (NAME, KEYWORD)),
    }
    return render(request, "mappings/schema/form.html", context)


@require_http_methods(["GET", "POST"])
@requires(Role.ADMIN)
def settings(request: HttpRequest) -> HttpResponse:
    state = ProjectSettings().read([SUBJECT])[SUBJECT]
    lines = "\n".join(f"{prefix}: {iri}" for prefix, iri in state["prefixes"].items())
    form = ProjectSettingsForm(
        request.POST or None, initial=state | {"prefixes": lines, "seen": version_of(state)}
    )
    if form.is_valid():
        with errors_shown_on(form):
            announce(request, save_settings(user_of(request), **form.cleaned_data))
            return redirect("mappings:schema")
    return render(request, "mappings/schema/form.html", {"form": form, "title": "Project settings"})
