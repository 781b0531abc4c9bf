from django.urls import include, path

from mappings.api.schema import ProjectView
from mappings.api.suggestions import SuggestionsView

app_name = "mappings-api"
urlpatterns = [
    path("", include("mappings.api.decisions")),
    path("tables/", include("mappings.api.tables")),
    path("vocabularies/<str:code>/", include("mappings.api.updates")),
    path("project/", ProjectView.as_view(), name="project"),
    path("suggestions/", SuggestionsView.as_view(), name="suggestions"),
]
