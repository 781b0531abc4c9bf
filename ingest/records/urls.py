from django.urls import path

from ingest.records.views import deciding, doubts, indexing, listing, merges, record

urlpatterns = [
    path("records/", listing.records, name="records"),
    path("records/record/", record.record, name="record"),
    path("records/correct/", deciding.correct, name="record-correct"),
    path("records/decide/", deciding.decide, name="record-decide"),
    path("records/of-concept/<int:pk>/", listing.concept_records, name="concept-records"),
    path("records/choices/", listing.choices, name="record-choices"),
    path("records/indexing/", indexing.progress, name="indexing"),
    path("review/conflicts/", doubts.conflicts, name="conflicts"),
    path("review/conflicts/pick/", doubts.pick_for_edge, name="edge-pick"),
    path("review/duplicates/", doubts.duplicates, name="duplicates"),
    path("review/merges/", merges.listing, name="merges"),
    path("review/merges/decide/", merges.decide, name="merges-decide"),
]
