from django.urls import path
from django.views.generic import RedirectView

from exchange.named_graphs import views

urlpatterns = [
    path("graphs/", views.graph_list, name="graphs"),
    path("graphs/new/", views.register, name="named-graph-new"),
    path("graphs/<int:pk>/", views.graph_page, name="named-graph"),
    path("graphs/<int:pk>/settings/", views.graph_settings, name="named-graph-settings"),
    path("graphs/<int:pk>/delete/", views.delete, name="named-graph-delete"),
    path("graphs/<int:pk>/download/", views.download_graph, name="named-graph-download"),
    path("graphs/<int:pk>/shapes/", views.download_shapes, name="named-graph-shapes"),
    path("graphs/submissions/<int:pk>/withdraw/", views.withdraw, name="submission-withdraw"),
    path("sources/graph:<int:pk>/", RedirectView.as_view(pattern_name="exchange:named-graph")),
]
