from django.urls import include, path
from rest_framework.routers import SimpleRouter

from vocabularies.api import views

router = SimpleRouter()
router.register("vocabularies", views.VocabularyViewSet)
router.register("concepts", views.ConceptViewSet)

app_name = "vocabularies-api"
urlpatterns = [*router.urls, path("skosmos/", include("vocabularies.skosmos.api"))]
