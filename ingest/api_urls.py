from django.urls import include, path

app_name = "ingest-api"
urlpatterns = [
    path("", include("ingest.runs.api")),
]
