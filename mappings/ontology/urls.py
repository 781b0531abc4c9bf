from django.urls import path

from mappings.ontology.views import import_schema

urlpatterns = [path("", import_schema, name="schema-import")]
