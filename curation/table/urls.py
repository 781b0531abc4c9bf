from django.urls import path

from curation.table import views

urlpatterns = [
    path("records/", views.records, name="records"),
    path("records/options/", views.options, name="facet-options"),
    path("records/records.csv", views.download, {"format": "csv"}, name="records-csv"),
    path("records/records.xlsx", views.download, {"format": "xlsx"}, name="records-xlsx"),
    path("records/views/", views.save, name="view-save"),
    path("records/views/<int:pk>/delete/", views.delete, name="view-delete"),
]
