from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from kgportal.accounts.roles import check_role, user_of
from kgportal.models import Role
from mappings.history.comments import LONGEST_TEXT, add_comment
from mappings.models import Comment


@require_http_methods(["GET", "POST"])
def thread(request: HttpRequest) -> HttpResponse:
    subject = request.GET.get("subject", "")
    if request.method == "POST":
        check_role(request.user, Role.CURATOR)
        add_comment(user_of(request), subject, request.POST.get("text", ""))
    context = {"comments": Comment.objects.filter(subject=subject), "longest": LONGEST_TEXT}
    return render(request, "mappings/history/thread.html", context)
