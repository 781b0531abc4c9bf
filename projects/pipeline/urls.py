from django.urls import path

from projects.pipeline import views

urlpatterns = [
    path("pipeline/", views.pipeline, name="pipeline"),
    path("pipeline/start/", views.start, name="pipeline-start"),
    path("pipeline/runs/<int:pk>/", views.pipeline_run, name="pipeline-run"),
    path("pipeline/runs/<int:pk>/cancel/", views.cancel, name="pipeline-cancel"),
    path("pipeline/steps/<int:pk>/table/", views.table, name="pipeline-table"),
]
