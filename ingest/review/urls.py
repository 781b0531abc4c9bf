from django.urls import include, path

from ingest.review.views import deciding, nominations, queue

urlpatterns = [
    path("", include("ingest.matches.urls")),
    path("review/", queue.queue, name="review"),
    path("review/facets/", queue.facets, name="review-facets"),
    path("review/items/<str:key>/", queue.item, name="review-item"),
    path("review/preview/", deciding.preview, name="review-preview"),
    path("review/decide/", deciding.decide, name="review-decide"),
    path("review/clear/", deciding.clear, name="review-clear"),
    path("review/owners/", nominations.nominations, name="nominations"),
    path("review/owners/export/", nominations.export, name="nominations-export"),
    path("review/owners/<int:pk>/remove/", nominations.remove, name="nomination-remove"),
]
