from django.urls import URLPattern

app_name = "ingest-api"
urlpatterns: list[URLPattern] = []
