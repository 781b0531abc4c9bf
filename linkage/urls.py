from django.urls import include, path

app_name = "linkage"
urlpatterns = [path("", include("linkage.duplicates.urls"))]
