from django.urls import path

from curation.cleaning import views

urlpatterns = [path("concepts/<int:pk>/parents/", views.parents, name="concept-parents")]
