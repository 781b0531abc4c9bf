from django.urls import include, path

app_name = "mappings"
urlpatterns = [
    path("history/", include("mappings.history.urls")),
    path("", include("mappings.tables.urls")),
    path("schema/import/", include("mappings.ontology.urls")),
    path("schema/", include("mappings.schema.urls")),
    path("", include("mappings.own_concepts.urls")),
    path("vocabularies/<str:code>/updates/", include("mappings.updates.urls")),
]
