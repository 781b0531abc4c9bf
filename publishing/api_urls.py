from django.urls import URLResolver

app_name = "publishing-api"
urlpatterns: list[URLResolver] = []
