from django.urls import path

from projects.runs.views import actions, downloads, pages

app_name = "ingest"
urlpatterns = [
    path("sources/<str:name>/run/", actions.start, name="source-run"),
    path("runs/", pages.runs, name="runs"),
    path("runs/<int:pk>/", pages.overview, name="run"),
    path("runs/<int:pk>/progress/", pages.progress, name="run-progress"),
    path("runs/<int:pk>/changes/", pages.changes, name="run-changes"),
    path("runs/<int:pk>/notes/", pages.notes, name="run-notes"),
    path("runs/<int:pk>/log/", pages.log, name="run-log"),
    path("runs/<int:pk>/columns/", pages.columns, name="run-columns"),
    path("runs/<int:pk>/files/", pages.files, name="run-files"),
    path("runs/<int:pk>/log.csv", downloads.log, name="run-log-csv"),
    path("runs/<int:pk>/report.csv", downloads.report, name="run-report"),
    path("runs/<int:pk>/files/<str:checksum>/", downloads.landed, name="run-file"),
    path("runs/<int:pk>/cancel/", actions.cancel, name="run-cancel"),
    path("runs/<int:pk>/confirm/", actions.confirm, name="run-confirm"),
    path("runs/<int:pk>/roll-back/", actions.roll_back, name="run-roll-back"),
    path("runs/<int:pk>/replay/", actions.replay, name="run-replay"),
]
