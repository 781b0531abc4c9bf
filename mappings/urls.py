from django.urls import include, path

app_name = "mappings"
urlpatterns = [
    path("history/", include("mappings.history.urls")),
    path("", include("mappings.tables.urls")),
]
