from django.urls import include, path

app_name = "publishing-api"
urlpatterns = [
    path("", include("publishing.releases.api")),
]
