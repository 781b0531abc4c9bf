from django.urls import path

from vocabularies.ready_made import views as ready_made
from vocabularies.views import actions, concepts, pages

app_name = "vocabularies"
urlpatterns = [
    path("vocabularies/", pages.vocabularies, name="list"),
    # No code starts with a hyphen.
    path("vocabularies/-/new/", actions.new, name="new"),
    path("vocabularies/-/ready-made/", ready_made.add, name="ready-made"),
    path("vocabularies/<str:code>/", pages.vocabulary, name="detail"),
    path("vocabularies/<str:code>/export/", pages.export, name="export"),
    path("vocabularies/<str:code>/version/", actions.version, name="version"),
    path("vocabularies/<str:code>/settings/", actions.settings, name="settings"),
    path("vocabularies/<str:code>/delete/", actions.delete, name="delete"),
    path("concepts/", concepts.find, name="search"),
    path("concepts/options/", concepts.options, name="options"),
    path("concepts/<int:pk>/", concepts.concept, name="concept"),
    path("concepts/<int:pk>/narrower/", concepts.narrower, name="narrower"),
]
