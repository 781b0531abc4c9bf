from django.urls import path

from exchange.sssom import api, views

app_name = "sssom"
urlpatterns = [
    path("tables/-/sssom/", views.exchange, name="exchange"),
    path("tables/-/sssom/download/", views.export, name="export"),
    path("tables/-/sssom/apply/", views.apply, name="apply"),
    path("tables/-/sssom/skipped/", views.skipped, name="skipped"),
    path("vocabularies/<str:code>/sssom/<str:to>/", views.alignment, name="alignment"),
    path("api/v1/alignments/sssom/", api.AlignmentSetView.as_view(), name="alignment-api"),
    path("api/v1/sssom/", api.MappingSetView.as_view(), name="api"),
]
