"""The list of tables, one table, and the values of one field."""

from django.db.models import Count, Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from kgportal.accounts.roles import requires, user_of
from kgportal.models import Role
from kgportal.text import clean
from kgportal.web.pagination import page_of
from mappings.definitions.lookup_tables import mappings_using
from mappings.history.messages import announce
from mappings.models import Field, Table
from mappings.resolution.table_scope import fields_of, own_table, rank, terms_of, totals
from mappings.resolution.usage import coverage, shown_fields
from mappings.tables.listing import entry_keys, listed
from mappings.tables.named_tables import create_table, delete_table
from mappings.tables.views.rules import rule_url
from mappings.tables.views.values import values_context


@require_safe
def tables(request: HttpRequest) -> HttpResponse:
    fields = Field.objects.filter(active=True).select_related("mapping", "table")
    found = Table.objects.annotate(size=Count("rules")).prefetch_related(Prefetch("fields", fields))
    context = {
        "tables": sorted(
            (each for each in found if rank(each) or each.size), key=lambda each: (rank(each) != 1, each.name)
        ),
        "in_effect": {
            Table.name_for_field(*names)
            for names in shown_fields(Field.objects.all()).values_list("mapping__name", "name")
        },
        "fields": coverage(
            shown_fields(Field.objects.select_related("mapping", "table")).order_by("mapping__name", "id")
        ).items(),
    }
    return render(request, "mappings/tables/list.html", context)


@require_safe
def table(request: HttpRequest, name: str) -> HttpResponse:
    table = get_object_or_404(Table.objects.select_related("property"), name=name)
    terms = terms_of(table)
    tab = request.GET.get("tab")
    if tab not in ("values", "rules", "patterns"):
        tab = "values" if terms.exists() else "rules"
    context = {
        "table": table,
        "tab": tab,
        "rank": rank(table),
        "fields": shown_fields(fields_of(table)).select_related("mapping"),
        "lookups": mappings_using(table) if rank(table) == 1 else [],
        "rule_count": entry_keys(table, patterns=False).count(),
        "pattern_count": entry_keys(table, patterns=True).count(),
    }
    if tab == "values":
        context |= values_context(request, terms, table)
    else:
        page = page_of(
            request, entry_keys(table, request.GET.get("q", "").strip(), patterns=tab == "patterns")
        )
        rules = [(each, rule_url(table, each.entry, each.version)) for each in listed(table, list(page))]
        context |= {"page": page, "rules": rules, "totals": totals(terms)}
    return render(request, "mappings/tables/table.html", context)


@require_safe
def field_values(request: HttpRequest, pk: int) -> HttpResponse:
    fields = Field.objects.filter(property__kind="concept").select_related("mapping", "property", "table")
    field = get_object_or_404(fields, pk=pk)
    homes = {"table": (field.table, f"the table {field.table}")} if field.table else {}
    homes["field"] = own_table(field), "this field only"
    homes["property"] = Table.of(field.property), f"{field.property}, in every source"
    into = request.GET.get("into", "")
    into = into if into in homes else next(iter(homes))
    table = homes[into][0]
    context = {"field": field, "table": table, "into": into, "homes": {key: homes[key][1] for key in homes}}
    context |= values_context(request, field.terms.used(), table)
    return render(request, "mappings/tables/field.html", context)


@require_POST
@requires(Role.CURATOR)
def new(request: HttpRequest) -> HttpResponse:
    name = clean(request.POST.get("name", ""))
    announce(request, decision := create_table(user_of(request), name))
    return redirect("mappings:tables") if decision.proposed else redirect("mappings:table", name)


@require_POST
@requires(Role.CURATOR)
def delete(request: HttpRequest, name: str) -> HttpResponse:
    announce(request, delete_table(user_of(request), get_object_or_404(Table, name=name)))
    return redirect("mappings:tables")
