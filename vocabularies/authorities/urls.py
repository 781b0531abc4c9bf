from django.urls import path

from vocabularies.authorities import views

app_name = "authorities"
urlpatterns = [
    # No code starts with a hyphen.
    path("vocabularies/-/service/", views.new, name="new"),
    path("vocabularies/<str:code>/service/", views.service, name="service"),
]
