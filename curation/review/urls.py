from django.urls import path

from curation.review.views import decisions, nominations, queue

urlpatterns = [
    path("review/", queue.queue, name="review"),
    path("review/facets/", queue.facets, name="review-facets"),
    path("review/items/<str:key>/", queue.item, name="review-item"),
    path("review/preview/", decisions.preview, name="review-preview"),
    path("review/decide/", decisions.decide, name="review-decide"),
    path("review/clear/", decisions.clear, name="review-clear"),
    path("review/owners/", nominations.nominations, name="nominations"),
    path("review/owners/export/", nominations.export, name="nominations-export"),
    path("review/owners/<int:pk>/remove/", nominations.remove, name="nomination-remove"),
]
