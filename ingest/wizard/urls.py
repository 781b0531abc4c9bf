from django.urls import path

from ingest.wizard.views import finishing, importing, mapping, starting

# No source can be named "-".
urlpatterns = [
    path("sources/-/new/", starting.choose_input, name="source-new"),
    path("sources/-/ontoweaver/", importing.from_ontoweaver, name="source-ontoweaver"),
    path("sources/<name>/edit/", starting.edit, name="source-edit"),
    path("sources/-/<int:pk>/input/", starting.choose_input, name="draft-input"),
    path("sources/-/<int:pk>/preview/", starting.preview, name="draft-preview"),
    path("sources/-/<int:pk>/mapping/", mapping.in_forms, name="draft-mapping"),
    path("sources/-/<int:pk>/yaml/", mapping.in_yaml, name="draft-yaml"),
    path("sources/-/<int:pk>/try/", finishing.dry_run, name="draft-try"),
    path("sources/-/<int:pk>/discard/", finishing.discard, name="draft-discard"),
]
