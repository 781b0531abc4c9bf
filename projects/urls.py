from django.urls import include, path

app_name = "projects"
urlpatterns = [
    path("", include("projects.dashboard.urls")),
    path("", include("projects.wizard.urls")),
    path("", include("projects.schedules.urls")),
    path("", include("projects.sources.urls")),
    path("", include("projects.bronze.urls")),
    path("", include("projects.pipeline.urls")),
    path("", include("projects.status.urls")),
]
