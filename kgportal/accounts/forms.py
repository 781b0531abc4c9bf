from typing import Any
from uuid import uuid4

from django import forms
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.password_validation import validate_password

from kgportal.accounts.actions import find_account
from kgportal.models import Role, User

PASSWORD_HELP = "At least 8 characters, and not a common password."
ROLES = {
    Role.VIEWER.value: "Viewer: reads everything",
    Role.CURATOR.value: "Curator: also decides, edits tables and sources, and starts runs",
    Role.ADMIN.value: "Admin: also manages accounts, vocabularies and the schema",
}


def password_field(**options: Any) -> forms.CharField:
    widget = forms.PasswordInput(attrs={"autocomplete": "new-password"})
    return forms.CharField(
        strip=False, required=False, validators=[validate_password], widget=widget, **options
    )


class SignInForm(auth_forms.AuthenticationForm):
    error_messages = {
        **auth_forms.AuthenticationForm.error_messages,
        "invalid_login": "That username and password do not match an active account.",
    }

    def clean_username(self) -> str:
        name = self.cleaned_data["username"]
        user = find_account(name)
        return user.username if user else name


class PasswordForm(auth_forms.PasswordChangeForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password1"].help_text = PASSWORD_HELP
        self.fields["new_password2"].help_text = ""


class NewAccountForm(forms.Form):
    name = forms.CharField(label="Username", max_length=150, validators=[User.username_validator])
    role = forms.ChoiceField(choices=ROLES, initial=Role.CURATOR, widget=forms.RadioSelect)
    password = password_field(
        help_text=f"{PASSWORD_HELP} Leave it empty for an account that only uses tokens."
    )

    def clean_name(self) -> str:
        if user := find_account(self.cleaned_data["name"]):
            raise forms.ValidationError(f"The account '{user}' already exists.")
        return self.cleaned_data["name"]


class AccountForm(forms.Form):
    role = forms.ChoiceField(choices=ROLES, widget=forms.RadioSelect)
    active = forms.BooleanField(
        required=False,
        help_text="Deactivating ends its sessions and revokes its tokens. Its decisions stay.",
    )
    password = password_field(label="New password", help_text="Leave it empty to keep the present one.")


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)
    days = forms.TypedChoiceField(
        label="Expires",
        choices={"": "Never", "7": "In 7 days", "30": "In 30 days", "90": "In 90 days", "365": "In a year"},
        coerce=int,
        empty_value=None,
        required=False,
    )
    runs_only = forms.BooleanField(label="Only for starting runs and reading their status", required=False)
    # The key is shown in the answer to the post, so as never to be stored. A reload therefore posts again.
    form_id = forms.UUIDField(required=False, widget=forms.HiddenInput)

    def __init__(self, owner: User, *args: Any) -> None:
        super().__init__(*args)
        self.initial["form_id"] = uuid4()
        if not owner.can_curate:
            del self.fields["runs_only"]
