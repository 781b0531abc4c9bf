from django.urls import include, path

app_name = "ingest-api"
urlpatterns = [
    path("", include("ingest.api.review")),
    path("", include("ingest.api.records")),
    path("", include("ingest.api.runs")),
    path("", include("ingest.api.sources")),
    path("", include("ingest.api.exports")),
    path("", include("ingest.api.pipeline")),
    path("", include("ingest.api.rdf")),
    path("", include("ingest.validation.api")),
]
