from django.urls import path
from django.views.generic import RedirectView

from ingest.rdf import endpoint, graph_views, query_views

urlpatterns = [
    path("sparql", endpoint.sparql, name="sparql"),
    path("sparql/", endpoint.sparql),
    path("query/", query_views.query_page, name="query"),
    path("query/download/", query_views.query_download, name="query-download"),
    path("query/status/", query_views.index_status, name="index-status"),
    path("graphs/", graph_views.graph_list, name="graphs"),
    path("graphs/new/", graph_views.register, name="named-graph-new"),
    path("graphs/<int:pk>/", graph_views.graph_page, name="named-graph"),
    path("graphs/<int:pk>/settings/", graph_views.graph_settings, name="named-graph-settings"),
    path("graphs/<int:pk>/delete/", graph_views.delete, name="named-graph-delete"),
    path("graphs/<int:pk>/download/", graph_views.download_graph, name="named-graph-download"),
    path("graphs/<int:pk>/shapes/", graph_views.download_shapes, name="named-graph-shapes"),
    path("graphs/submissions/<int:pk>/withdraw/", graph_views.withdraw, name="submission-withdraw"),
    path("sources/graph:<int:pk>/", RedirectView.as_view(pattern_name="ingest:named-graph")),
]
