from django.urls import path

from curation.edits import views

urlpatterns = [
    path("records/edit/", views.bulk_edit, name="bulk-edit"),
    path("records/new/", views.new_record, name="record-new"),
    path("records/edges/new/", views.new_edge, name="edge-new"),
    path("records/edges/edit/", views.edge, name="edge-edit"),
]
