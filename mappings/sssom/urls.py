from django.urls import URLPattern

app_name = "sssom"
urlpatterns: list[URLPattern] = []
