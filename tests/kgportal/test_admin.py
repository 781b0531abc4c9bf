from django.contrib import admin as django_admin
from django.test import RequestFactory
from django.urls import reverse

from kgportal.admin import PortalAdmin
from kgportal.models import Project, Role


def test_a_models_admin_follows_the_role(viewer, curator, admin):
    class ForAdmins(PortalAdmin):
        write_role = Role.ADMIN

    def rights(admin_class, user):
        request = RequestFactory().get("/")
        request.user = user
        granted = admin_class(Project, django_admin.site).get_model_perms(request)
        return {right for right, allowed in granted.items() if allowed}

    everything = {"view", "add", "change", "delete"}
    assert rights(PortalAdmin, viewer) == set()
    assert rights(PortalAdmin, curator) == everything
    assert rights(ForAdmins, curator) == {"view"}
    assert rights(ForAdmins, admin) == everything
    assert rights(django_admin.ModelAdmin, curator) == set()
    assert rights(django_admin.ModelAdmin, admin) == everything


def test_every_admin_list_opens_under_the_security_policy(page_as, admin):
    page = page_as(admin)
    assert page.goto(reverse("admin:index")).status == 200
    for link in page.locator("#content-main th a").evaluate_all("links => links.map(link => link.href)"):
        assert page.goto(link).status == 200
