from django.urls import path

from projects.schedules import views

urlpatterns = [
    path("sources/<str:name>/schedule/", views.schedule, name="source-schedule"),
    path("sources/<str:name>/subscribe/", views.subscribe, name="source-subscribe"),
    path("subscriptions/<int:pk>/delete/", views.unsubscribe, name="subscription-delete"),
    path("subscriptions/<int:pk>/test/", views.test, name="subscription-test"),
    path("notices/<int:pk>/send/", views.send_again, name="notice-send"),
]
