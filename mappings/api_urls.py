from django.urls import include, path

from mappings.schema.api import ProjectView
from mappings.suggestions.api import SuggestionsView

app_name = "mappings-api"
urlpatterns = [
    path("", include("mappings.decisions.api")),
    path("", include("mappings.own_concepts.api")),
    path("tables/", include("mappings.tables.api")),
    path("vocabularies/<str:code>/", include("mappings.updates.api")),
    path("project/", ProjectView.as_view(), name="project"),
    path("suggestions/", SuggestionsView.as_view(), name="suggestions"),
]
