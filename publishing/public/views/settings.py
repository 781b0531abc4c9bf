"""The page on which an admin opens the public pages."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from curation.records.views.index_progress import PATIENCE
from ingest.graph.index.upkeep import catch_up
from ingest.graph.stored import StoredGraph
from kgportal.accounts.roles import requires
from kgportal.models import Role
from mappings.models.schema import Schema
from publishing.models import PublicSite

_EMAIL = r"[\w.+-]+@[\w-]+(\.[\w-]+)*\.[A-Za-z]{2,}"


class SiteForm(forms.ModelForm):
    licence = PublicSite._meta.get_field("licence").formfield(assume_scheme="https")

    class Meta:
        model = PublicSite
        fields = ["open", "title", "description", "publisher", "licence"]
        widgets = {"description": forms.Textarea({"rows": 3})}


def _holding_addresses(schema: Schema) -> dict[str, int]:
    """The public properties that hold e-mail addresses, with how many shown records have one."""
    graph = StoredGraph()
    return dict(
        graph.db.all(
            f"""SELECT property, count(DISTINCT n) FROM {graph.values} JOIN {graph.records} USING (n)
            WHERE NOT hidden AND NOT {graph.db.among("property", schema.private)}
                AND contains(value, '@') AND regexp_matches(value, '{_EMAIL}')
            GROUP BY 1 ORDER BY 2 DESC, 1"""
        )
    )


@requires(Role.ADMIN)
def site(request: HttpRequest) -> HttpResponse:
    form = SiteForm(request.POST if request.method == "POST" else None, instance=PublicSite.get())
    if form.is_valid():
        messages.success(request, f"Saved. The public pages are {'open' if form.save().open else 'closed'}.")
        return redirect("publishing:site")
    schema = Schema.read()
    context = {
        "form": form,
        "is_open": PublicSite.get().open,
        "private": sorted(schema.private),
        "addresses": _holding_addresses(schema) if catch_up(PATIENCE) else None,
        "services_are_open": settings.KGPORTAL_PUBLIC,
    }
    return render(request, "publishing/site.html", context)
