from django.urls import path

from vocabularies.views import browsing, concepts, managing

app_name = "vocabularies"
urlpatterns = [
    path("vocabularies/", browsing.vocabularies, name="list"),
    # No code starts with a hyphen.
    path("vocabularies/-/new/", managing.new, name="new"),
    path("vocabularies/<str:code>/", browsing.vocabulary, name="detail"),
    path("vocabularies/<str:code>/export/", browsing.export, name="export"),
    path("vocabularies/<str:code>/version/", managing.version, name="version"),
    path("vocabularies/<str:code>/settings/", managing.settings, name="settings"),
    path("vocabularies/<str:code>/delete/", managing.delete, name="delete"),
    path("concepts/", concepts.find, name="search"),
    path("concepts/options/", concepts.options, name="options"),
    path("concepts/<int:pk>/", concepts.concept, name="concept"),
    path("concepts/<int:pk>/narrower/", concepts.narrower, name="narrower"),
]
