from django.urls import include, path

app_name = "curation-api"
urlpatterns = [
    path("", include("curation.review.api")),
    path("", include("curation.sheet.api")),
    path("", include("curation.records.api")),
    path("", include("curation.table.api")),
    path("", include("curation.edits.api")),
    path("", include("curation.concepts.api")),
    path("", include("curation.cleaning.api")),
    path("", include("curation.alignment.api")),
]
