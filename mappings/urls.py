from django.urls import include, path

from mappings.ontology.views import import_schema

app_name = "mappings"
urlpatterns = [
    path("history/", include("mappings.history.urls")),
    path("", include("mappings.tables.urls")),
    path("schema/import/", import_schema, name="schema-import"),
    path("schema/", include("mappings.schema.urls")),
    path("", include("mappings.own_concepts.urls")),
    path("vocabularies/<str:code>/updates/", include("mappings.updates.urls")),
]
