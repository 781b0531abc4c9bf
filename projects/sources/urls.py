from django.urls import path

from projects.sources import views

urlpatterns = [
    path("sources/", views.source_list, name="sources"),
    path("sources/<name>/", views.overview, name="source"),
    path("sources/<name>/settings/", views.settings, name="source-settings"),
    path("sources/<name>/switch/", views.switch, name="source-switch"),
    path("sources/<name>/upload/", views.upload, name="source-upload"),
    path("sources/<name>/delete/", views.delete, name="source-delete"),
    path("sources/<name>/versions/", views.versions, name="source-versions"),
    path("sources/<name>/versions/<int:number>/", views.versions, name="source-version"),
    path("sources/<name>/versions/<int:number>/restore/", views.restore, name="source-restore"),
]
