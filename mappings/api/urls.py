from django.urls import include, path

from mappings.api.suggestions import SuggestionsView

app_name = "mappings-api"
urlpatterns = [
    path("", include("mappings.api.decisions")),
    path("tables/", include("mappings.api.tables")),
    path("suggestions/", SuggestionsView.as_view(), name="suggestions"),
]
