from django.urls import path

from mappings.views import comments, history, proposals, undoing

urlpatterns = [
    path("", history.history, name="history"),
    path("<int:pk>/", history.decision, name="decision"),
    path("<int:pk>/undo/", undoing.undo, name="undo"),
    path("undo/", undoing.undo_selected, name="undo-selected"),
    path("comments/", comments.thread, name="comments"),
    path("proposals/", proposals.proposals, name="proposals"),
    path("proposals/answer/", proposals.answer, name="answer-proposals"),
    path("proposals/switch/", proposals.switch, name="require-approval"),
]
