from django.urls import include, path

app_name = "exchange"
urlpatterns = [
    path("", include("exchange.exports.urls")),
    path("", include("exchange.named_graphs.urls")),
    path("", include("exchange.sparql.urls")),
]
