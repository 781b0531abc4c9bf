from django.urls import path

from mappings.own_concepts import views

urlpatterns = [
    path("vocabularies/<str:code>/add/", views.add, name="concept-add"),
    path("concepts/<int:pk>/edit/", views.edit, name="concept-edit"),
]
