from django.urls import URLResolver

app_name = "linkage"
urlpatterns: list[URLResolver] = []
