from django.urls import include, path

app_name = "ingest"
urlpatterns = [
    # First, since it takes over the source page of a named graph.
    path("", include("ingest.rdf.urls")),
    path("", include("ingest.dashboard.urls")),
    path("", include("ingest.review.urls")),
    path("", include("ingest.records.urls")),
    path("", include("ingest.records.browser.urls")),
    path("", include("ingest.runs.urls")),
    path("", include("ingest.sources.urls")),
    path("", include("ingest.exports.urls")),
    path("", include("ingest.pipeline.urls")),
    path("", include("ingest.status.urls")),
]
