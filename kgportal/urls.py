"""The root URLs. Each app spells its own paths in full, and names its namespace with `app_name`."""

from django.contrib import admin
from django.contrib.auth.models import Group
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView

from kgportal import views
from kgportal.web import error_pages

admin.autodiscover()
admin.site.unregister(Group)  # Roles take the place of groups.

urlpatterns = [
    path("healthz", views.health, name="health"),
    path("favicon.ico", views.favicon),
    path("accounts/", include("kgportal.accounts.urls")),
    path("admin/", admin.site.urls),
    path("api/v1/docs/", views.api_docs, name="api-docs"),
    path("api/v1/schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("api/v1/", include("vocabularies.api.urls")),
    path("api/v1/", include("mappings.api_urls")),
    path("api/v1/", include("ingest.api_urls")),
    # `linkage` is before `curation`, whose route of a record would take `records/duplicates/`.
    path("api/v1/", include("linkage.api_urls")),
    path("api/v1/", include("curation.api_urls")),
    path("api/v1/", include("publishing.api_urls")),
    path("api/v1/", include("exchange.api_urls")),
    path("api/v1/", include("projects.api_urls")),
    path("", include("vocabularies.skosmos.urls")),
    path("", include("vocabularies.origins.urls")),
    path("", include("vocabularies.authorities.urls")),
    path("", include("exchange.reconciliation.urls")),
    path("", include("exchange.sssom.urls")),
    path("", include("exchange.marketplace.urls")),
    path("", include("vocabularies.urls")),
    path("", include("mappings.urls")),
    # `exchange` is before `projects`, whose page of a source would take a named graph's address.
    path("", include("exchange.urls")),
    path("", include("projects.runs.urls")),
    path("", include("linkage.urls")),
    path("", include("curation.urls")),
    path("", include("publishing.urls")),
    path("", include("projects.urls")),
]

handler400 = error_pages.bad_request
handler403 = error_pages.forbidden
handler404 = error_pages.not_found
handler500 = error_pages.server_error
