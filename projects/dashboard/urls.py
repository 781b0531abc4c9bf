from django.urls import path

from projects.dashboard import views

urlpatterns = [
    path("", views.dashboard, name="dashboard"),
    path("dashboard/watch/", views.watch, name="dashboard-watch"),
    path("dashboard/graph/", views.graph_state, name="dashboard-graph"),
    path("dashboard/completeness/", views.completeness, name="dashboard-completeness"),
]
