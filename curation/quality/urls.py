from django.urls import path

from curation.quality import views

urlpatterns = [
    path("quality/", views.quality, name="quality"),
    path("quality/links/", views.links, name="links"),
    path("quality/links/check/", views.control, name="link-check"),
]
