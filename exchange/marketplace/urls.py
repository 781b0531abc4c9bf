from django.urls import include, path

from exchange.marketplace import views

app_name = "marketplace"
urlpatterns = [
    path("api/", include("exchange.marketplace.server.urls")),
    path("api/v1/", include("exchange.marketplace.api")),
    path("marketplaces/", views.target_list, name="targets"),
    path("marketplaces/-/new/", views.edit_target, name="target-new"),
    path("marketplaces/-/transfers/<int:pk>/", views.transfer_page, name="transfer"),
    path("marketplaces/-/transfers/<int:pk>/push/", views.push, name="push"),
    path("marketplaces/-/transfers/<int:pk>/cancel/", views.cancel, name="cancel"),
    path("marketplaces/<slug:name>/", views.target_page, name="target"),
    path("marketplaces/<slug:name>/edit/", views.edit_target, name="target-edit"),
    path("marketplaces/<slug:name>/delete/", views.delete_target, name="target-delete"),
    path("marketplaces/<slug:name>/dry-run/", views.dry_run, name="dry-run"),
    path("marketplaces/<slug:name>/import/", views.start_import, name="import"),
]
