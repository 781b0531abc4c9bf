from django.urls import include, path

app_name = "exchange-api"
urlpatterns = [
    path("", include("exchange.exports.api")),
    path("", include("exchange.named_graphs.api")),
    path("", include("exchange.sparql.api")),
]
