from django.urls import path

from curation.sheet import views

urlpatterns = [
    path("sheet/", views.first, name="sheets"),
    path("sheet/<slug:name>/", views.page, name="sheet"),
    path("sheet/<slug:name>/status/", views.status, name="sheet-status"),
    path("sheet/<slug:name>/mark/", views.mark, name="sheet-mark"),
    path("sheet/<slug:name>/preview/", views.preview, name="sheet-preview"),
    path("sheet/<slug:name>/upload/", views.upload, name="sheet-upload"),
    path("sheet/<slug:name>/apply/", views.apply, name="sheet-apply"),
    path("sheet/<slug:name>/download/<slug:ending>/", views.download, name="sheet-download"),
]
