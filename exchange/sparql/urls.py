from django.urls import path

from exchange.sparql import endpoint, views

urlpatterns = [
    path("sparql", endpoint.sparql, name="sparql"),
    path("sparql/", endpoint.sparql),
    path("query/", views.query_page, name="query"),
    path("query/download/", views.query_download, name="query-download"),
    path("query/status/", views.index_status, name="index-status"),
]
