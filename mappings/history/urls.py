from django.urls import path

from mappings.history.views import decisions, proposals, undo

urlpatterns = [
    path("", decisions.history, name="history"),
    path("<int:pk>/", decisions.decision, name="decision"),
    path("<int:pk>/undo/", undo.undo, name="undo"),
    path("undo/", undo.undo_selected, name="undo-selected"),
    path("comments/", decisions.thread, name="comments"),
    path("proposals/", proposals.proposals, name="proposals"),
    path("proposals/answer/", proposals.answer, name="answer-proposals"),
    path("proposals/switch/", proposals.switch, name="require-approval"),
]
