from django.urls import path

from projects.bronze import views

urlpatterns = [
    path("runs/<int:pk>/table/", views.table, name="run-table"),
    path("runs/<int:pk>/table.<str:format>", views.table_file, name="run-table-file"),
    path("runs/<int:pk>/table/again/", views.try_again, name="run-table-again"),
]
