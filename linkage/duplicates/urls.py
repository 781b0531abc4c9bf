from django.urls import path

from linkage.duplicates import views

urlpatterns = [
    path("review/duplicates/", views.review, name="duplicates"),
    path("review/duplicates/count/", views.count, name="duplicates-count"),
]
