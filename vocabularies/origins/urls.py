from django.urls import path

from vocabularies.origins import views

app_name = "origins"
urlpatterns = [
    # No code starts with a hyphen.
    path("vocabularies/-/skosmos/", views.servers, name="skosmos"),
    path("vocabularies/-/address/", views.address, name="address"),
    path("vocabularies/-/origins/<str:code>/", views.origin, name="origin"),
]
