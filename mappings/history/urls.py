from django.urls import path

from mappings.views import comments, undoing

urlpatterns = [
    path("<int:pk>/undo/", undoing.undo, name="undo"),
    path("comments/", comments.thread, name="comments"),
]
