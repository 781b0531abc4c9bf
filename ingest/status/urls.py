from django.urls import path

from ingest.status import views

urlpatterns = [
    path("status/", views.status, name="status"),
    path("metrics", views.metrics, name="metrics"),
]
