from django.urls import path

from curation.concepts.sheets import import_sheet
from curation.concepts.structure import restructure

urlpatterns = [
    path("concepts/restructure/", restructure, name="restructure"),
    path("vocabularies/<str:code>/sheet/", import_sheet, name="concept-sheet"),
]
