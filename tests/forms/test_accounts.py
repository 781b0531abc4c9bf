from kgportal.models import User
from mappings.models import NodeType
from tests.fixtures.accounts import PASSWORD
from tests.forms.support import submits


@submits("accounts/*", "base.html")
def test_accounts(visit, admin):
    boss = visit(admin).open("/accounts/users/new/")
    boss.fill(name="ann", password=PASSWORD).tick("Viewer").press("Create account").sees("ann", "main")
    ann = User.objects.get(username="ann")
    boss.open(f"/accounts/users/{ann.pk}/").tick("Curator").press("Save").sees("Saved the account")
    assert User.objects.get(username="ann").can_curate

    tab = visit(None).open("/accounts/me/")
    tab.fill(username="ann", password=PASSWORD).press("Sign in").sees("New token")
    tab.fill(name="nightly").press("Create token").sees("kgp_")
    assert ann.tokens.get().name == "nightly"
    tab.press("Revoke nightly").sees("Revoked")
    assert not ann.tokens.exists()
    new = "another long password"
    tab.open("/accounts/me/password/").fill(old_password=PASSWORD, new_password1=new, new_password2=new)
    tab.press("Change password").sees("New token")
    assert User.objects.get(username="ann").check_password(new)
    tab.press("Sign out").open("/sources/").sees("Sign in", "h1")


@submits("unsaved.html")
def test_a_form_that_outlasted_its_session(visit, admin):
    tab = visit(admin).open("/schema/new/types/").fill(name="Place")
    [session] = [each for each in tab.page.context.cookies() if each["name"] == "sessionid"]
    tab.page.context.clear_cookies(name="sessionid")
    tab.press("Save").sees("not saved", "h1")
    tab.page.context.add_cookies([session])
    tab.press("Send it again").sees("Place", "main")
    assert NodeType.objects.filter(name="Place").exists()
