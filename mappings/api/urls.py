from django.urls import path

from mappings.api.suggestions import SuggestionsView

app_name = "mappings-api"
urlpatterns = [
    path("suggestions/", SuggestionsView.as_view(), name="suggestions"),
]
