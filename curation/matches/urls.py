from django.urls import path

from curation.matches import views

urlpatterns = [
    path("review/matches/", views.matches, name="matches"),
    path("review/matches/confirm/", views.confirm, name="matches-confirm"),
    path("review/matches/override/", views.override, name="match-override"),
    path("review/matches/<int:pk>/records/", views.records, name="match-records"),
]
