from django.urls import include, path

from mappings.own_concepts import views as concept_views
from mappings.schema import views

app_name = "mappings"
urlpatterns = [
    path("history/", include("mappings.history.urls")),
    path("", include("mappings.tables.urls")),
    path("schema/", views.schema, name="schema"),
    path("schema/import/", include("mappings.ontology.urls")),
    path("schema/project/", views.settings, name="project"),
    path("schema/new/<slug:section>/", views.element, name="schema-new"),
    path("schema/edit/<slug:section>/<path:name>/", views.element, name="schema-element"),
    path("vocabularies/<str:code>/add/", concept_views.add, name="concept-add"),
    path("vocabularies/<str:code>/updates/", include("mappings.updates.urls")),
    path("concepts/<int:pk>/edit/", concept_views.edit, name="concept-edit"),
]
