from django.urls import path

from mappings.updates import views

urlpatterns = [
    path("", views.updates, name="updates"),
    path("<int:pk>/", views.answer, name="update-answer"),
    path("replace/", views.replace, name="update-replace"),
    path("accept/", views.accept, name="update-accept"),
]
