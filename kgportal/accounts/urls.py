from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from kgportal.accounts import views
from kgportal.accounts.forms import SignInForm

app_name = "accounts"
urlpatterns = [
    path(
        "login/", LoginView.as_view(template_name="accounts/login.html", form_class=SignInForm), name="login"
    ),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("me/", views.me, name="me"),
    path("me/password/", views.ChangePassword.as_view(), name="password"),
    path("tokens/<int:pk>/revoke/", views.revoke_token, name="revoke-token"),
    path("users/", views.account_list, name="list"),
    path("users/new/", views.new_account, name="new"),
    path("users/<int:pk>/", views.edit_account, name="edit"),
]
