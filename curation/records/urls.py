from django.urls import path

from curation.records.views import conflicts, decisions, index_progress, listing, picker, record

urlpatterns = [
    path("records/record/", record.record, name="record"),
    path("records/correct/", decisions.correct, name="record-correct"),
    path("records/decide/", decisions.decide, name="record-decide"),
    path("records/picker/", picker.options, name="record-picker"),
    path("records/of-concept/<int:pk>/", listing.concept_records, name="concept-records"),
    path("records/choices/", listing.choices, name="record-choices"),
    path("records/indexing/", index_progress.progress, name="indexing"),
    path("review/conflicts/", conflicts.conflicts, name="conflicts"),
    path("review/conflicts/pick/", conflicts.pick_for_edge, name="edge-pick"),
    path("review/merges/", conflicts.shared_values, name="merges"),
    path("review/merges/decide/", conflicts.decide_merge, name="merges-decide"),
]
