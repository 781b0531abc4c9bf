from django.urls import include, path

app_name = "projects-api"
urlpatterns = [
    path("", include("projects.sources.api")),
    path("", include("projects.validation.api")),
    path("", include("projects.bronze.api")),
    path("", include("projects.pipeline.api")),
]
