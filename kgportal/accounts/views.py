from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.views import PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.db.models import Count, Exists, OuterRef
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from kgportal.accounts.actions import save_account
from kgportal.accounts.forms import AccountForm, NewAccountForm, PasswordForm, TokenForm
from kgportal.accounts.identities import provider_sets_roles
from kgportal.accounts.roles import requires, user_of
from kgportal.accounts.sign_in import provider_name
from kgportal.accounts.tokens import issue_token
from kgportal.errors import ConflictError
from kgportal.models import Role, Token, User
from kgportal.models.accounts import Identity
from kgportal.web.pagination import page_of


class ChangePassword(SuccessMessageMixin, PasswordChangeView):
    form_class = PasswordForm
    template_name = "accounts/password.html"
    success_url = reverse_lazy("accounts:me")
    success_message = "Your password is changed."


def _token_page(request: HttpRequest, owner: User, template: str, **context: object) -> HttpResponse:
    """A page that lists an account's tokens, and shows a new one's key this once."""
    form = TokenForm(owner, request.POST if "issue" in request.POST else None)
    if form.is_valid():
        try:
            context["key"] = issue_token(owner, **form.cleaned_data)
        except ConflictError as error:
            messages.info(request, str(error))
        form = TokenForm(owner)
    return render(request, template, {"token_form": form, "tokens": owner.tokens.all(), **context})


@never_cache
def me(request: HttpRequest) -> HttpResponse:
    return _token_page(request, user_of(request), "accounts/me.html", provider=provider_name())


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    token = get_object_or_404(Token.objects.all() if user.can_administer else user.tokens.all(), pk=pk)
    token.delete()
    messages.success(request, f"Revoked the token '{token}'.")
    return redirect("accounts:me") if token.user == user else redirect("accounts:edit", token.user_id)


@requires(Role.ADMIN)
def account_list(request: HttpRequest) -> HttpResponse:
    waiting = Identity.objects.filter(user=OuterRef("pk"), consent=Identity.Consent.AWAITED)
    accounts = User.objects.annotate(token_count=Count("tokens"), waiting=Exists(waiting)).order_by(
        "-waiting", "-is_active", Lower("username")
    )
    return render(request, "accounts/list.html", {"page": page_of(request, accounts)})


@requires(Role.ADMIN)
def new_account(request: HttpRequest) -> HttpResponse:
    form = NewAccountForm(request.POST or None)
    if form.is_valid():
        account, _ = save_account(user_of(request), **form.cleaned_data)
        messages.success(request, f"Created the {account.role} '{account}'.")
        return redirect("accounts:list")
    return render(request, "accounts/new.html", {"form": form})


@never_cache
@requires(Role.ADMIN)
def edit_account(request: HttpRequest, pk: int) -> HttpResponse:
    account = get_object_or_404(User, pk=pk)
    posted = request.POST if request.method == "POST" and "issue" not in request.POST else None
    form = AccountForm(posted, initial={"role": account.role, "active": account.is_active})
    if provider_sets_roles() and account.identities.filter(sets_role=True).exists():
        form.fields["role"].help_text = f"Each sign-in with {provider_name()} sets the role anew."
    if account.awaits_consent:
        form.fields["active"].help_text = f"This person came through {provider_name()}. Tick to let them in."
    if form.is_valid():
        account, _ = save_account(user_of(request), account.username, **form.cleaned_data)
        if account == request.user:
            update_session_auth_hash(request, account)
        messages.success(request, f"Saved the account '{account}'.")
        return redirect("accounts:list")
    return _token_page(request, account, "accounts/edit.html", account=account, form=form)
