from django.urls import include, path
from rest_framework.routers import SimpleRouter

from vocabularies.api import views

router = SimpleRouter()
router.register("vocabularies", views.VocabularyViewSet)

app_name = "vocabularies-api"
urlpatterns = [*router.urls, path("skosmos/", include("vocabularies.origins.api"))]
