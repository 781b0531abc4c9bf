from django.urls import path

from exchange.exports import views

urlpatterns = [
    path("exports/", views.exports, name="exports"),
    path("exports/start/", views.start, name="export-start"),
    path("exports/<int:pk>/download/", views.download, name="export-download"),
    path("exports/<int:pk>/delete/", views.delete, name="export-delete"),
]
