from django.urls import path

from exchange.reconciliation import views

app_name = "reconciliation"
urlpatterns = [
    route
    for service in ("reconcile/<str:code>", "reconcile/<str:code>/key/<str:key>")
    for route in (
        path(service, views.service, name="service"),
        # A redirect would lose a POST.
        path(f"{service}/", views.service),
        path(f"{service}/suggest/entity", views.suggest),
        path(f"{service}/preview", views.preview),
        path(f"{service}/view", views.view),
    )
]
