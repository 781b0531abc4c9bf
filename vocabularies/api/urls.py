from django.urls import URLPattern

app_name = "vocabularies-api"
urlpatterns: list[URLPattern] = []
