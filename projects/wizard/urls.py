from django.urls import path

from projects.wizard.views import dry_run, inputs, mapping, ontoweaver

# No source can be named "-".
urlpatterns = [
    path("sources/-/new/", inputs.choose_input, name="source-new"),
    path("sources/-/ontoweaver/", ontoweaver.from_ontoweaver, name="source-ontoweaver"),
    path("sources/<name>/edit/", inputs.edit, name="source-edit"),
    path("sources/-/<int:pk>/input/", inputs.choose_input, name="draft-input"),
    path("sources/-/<int:pk>/preview/", inputs.preview, name="draft-preview"),
    path("sources/-/<int:pk>/mapping/", mapping.in_forms, name="draft-mapping"),
    path("sources/-/<int:pk>/yaml/", mapping.in_yaml, name="draft-yaml"),
    path("sources/-/<int:pk>/try/", dry_run.dry_run, name="draft-try"),
    path("sources/-/<int:pk>/discard/", dry_run.discard, name="draft-discard"),
]
