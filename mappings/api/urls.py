from django.urls import URLPattern

app_name = "mappings-api"
urlpatterns: list[URLPattern] = []
