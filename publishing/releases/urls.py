from django.urls import path

from publishing.releases import views

urlpatterns = [
    path("releases/", views.releases, name="releases"),
    path("releases/<str:name>/", views.release, name="release"),
    path("releases/<str:name>/files/<str:file>", views.file, name="release-file"),
    path("releases/<str:name>/changes/", views.changes, name="release-changes"),
    path("releases/<str:name>/changes/download/", views.changes_download, name="release-changes-download"),
    path("releases/<str:name>/delete/", views.delete, name="release-delete"),
    path("releases/<str:name>/public-copy/", views.public_copy, name="release-public-copy"),
]
