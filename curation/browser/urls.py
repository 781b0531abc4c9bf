from django.urls import path

from curation.browser import views

urlpatterns = [
    path("graph/", views.overview, name="graph"),
    path("graph/count/", views.recount, name="graph-count"),
    path("graph/node/", views.neighbourhood, name="neighbourhood"),
]
