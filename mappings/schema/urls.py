from django.urls import path

from mappings.schema import views

urlpatterns = [
    path("", views.schema, name="schema"),
    path("project/", views.settings, name="project"),
    path("new/<slug:section>/", views.element, name="schema-new"),
    path("edit/<slug:section>/<path:name>/", views.element, name="schema-element"),
]
