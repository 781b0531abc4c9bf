from django.urls import include, path

app_name = "publishing"
urlpatterns = [
    path("", include("publishing.releases.urls")),
    path("", include("publishing.public.urls")),
]
