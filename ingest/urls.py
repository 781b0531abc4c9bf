from django.urls import include, path

app_name = "ingest"
urlpatterns = [
    path("", include("ingest.runs.urls")),
]
