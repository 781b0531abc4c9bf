from django.contrib.auth.views import LogoutView
from django.urls import path

from kgportal.accounts import sign_in, views

app_name = "accounts"
urlpatterns = [
    path("login/", sign_in.SignIn.as_view(), name="login"),
    path("oidc/", sign_in.start, name="oidc"),
    path("oidc/callback/", sign_in.callback, name="oidc-callback"),
    path("oidc/connect/", sign_in.connect, name="oidc-connect"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("me/", views.me, name="me"),
    path("me/password/", views.ChangePassword.as_view(), name="password"),
    path("tokens/<int:pk>/revoke/", views.revoke_token, name="revoke-token"),
    path("users/", views.account_list, name="list"),
    path("users/new/", views.new_account, name="new"),
    path("users/<int:pk>/", views.edit_account, name="edit"),
]
