from django.urls import include, path

from mappings.views import concepts, schema

app_name = "mappings"
urlpatterns = [
    path("history/", include("mappings.history.urls")),
    path("", include("mappings.tables.urls")),
    path("schema/", schema.schema, name="schema"),
    path("schema/import/", include("mappings.ontology.urls")),
    path("schema/project/", schema.settings, name="project"),
    path("schema/new/<slug:section>/", schema.element, name="schema-new"),
    path("schema/edit/<slug:section>/<path:name>/", schema.element, name="schema-element"),
    path("vocabularies/<str:code>/add/", concepts.add, name="concept-add"),
    path("vocabularies/<str:code>/updates/", include("mappings.updates.urls")),
    path("concepts/<int:pk>/edit/", concepts.edit, name="concept-edit"),
]
