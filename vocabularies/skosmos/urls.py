from django.urls import URLPattern

app_name = "skosmos"
urlpatterns: list[URLPattern] = []
