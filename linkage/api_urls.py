from django.urls import include, path

app_name = "linkage-api"
urlpatterns = [path("", include("linkage.ends.api")), path("", include("linkage.duplicates.api"))]
