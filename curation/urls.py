from django.urls import include, path

app_name = "curation"
urlpatterns = [
    path("", include("curation.matches.urls")),
    path("", include("curation.review.urls")),
    path("", include("curation.sheet.urls")),
    path("", include("curation.records.urls")),
    path("", include("curation.table.urls")),
    path("", include("curation.quality.urls")),
    path("", include("curation.edits.urls")),
    path("", include("curation.browser.urls")),
    path("", include("curation.concepts.urls")),
    path("", include("curation.cleaning.urls")),
]
