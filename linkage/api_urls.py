from django.urls import URLResolver

app_name = "linkage-api"
urlpatterns: list[URLResolver] = []
