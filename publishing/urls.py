from django.urls import URLResolver

app_name = "publishing"
urlpatterns: list[URLResolver] = []
