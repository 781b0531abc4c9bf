import os
import signal
import subprocess
import sys

import pytest

from kgportal import __version__
from tests.fixtures.portal import ROOT


def test_help_and_wrong_calls_create_nothing(unused_portal):
    assert "  token " in unused_portal.run("--help").stdout
    assert "--port" in unused_portal.run("serve", "--help").stdout
    assert unused_portal.run("--version").stdout == f"kgportal {__version__}\n"
    assert "Did you mean 'serve'?" in unused_portal.run("serv", status=2).stderr
    assert "Name a command" in unused_portal.run(status=2).stderr
    assert not unused_portal.home.exists()


@pytest.mark.parametrize("call", [["user"], ["user", "ann", "--role", "boss"], ["serve", "--port", "70000"]])
def test_a_wrong_call_gives_status_2(portal, call):
    assert "usage: kgportal" in portal.run(*call, status=2).stderr


def test_commands_that_start_together_set_up_one_portal(unused_portal):
    processes = [unused_portal.popen("user", name, "--no-input") for name in ("ann", "bob", "cy")]
    assert [(process.communicate()[1], process.returncode) for process in processes] == [("", 0)] * 3
    assert unused_portal.python("from kgportal.models import User; print(User.objects.count())") == "3"
    assert (unused_portal.home / "secret-key").stat().st_mode & 0o077 == 0


def test_user_creates_then_updates(portal):
    portal.run("user", "ann", "--role", "viewer", "--no-input", env={"KGPORTAL_PASSWORD": "a long password"})
    assert portal.run("user", "Ann", "--role", "admin", "--no-input").stdout == "Updated the admin 'ann'.\n"
    code = "from kgportal.models import User; print(User.objects.get().check_password('a long password'))"
    assert portal.python(code) == "True"
    assert portal.run("token", "ann").stdout.split()[0].startswith("kgp_")


@pytest.mark.parametrize(
    ("call", "env", "message"),
    [
        (["token", "ann"], {}, "no account 'ann'"),
        (["user", "a b", "--no-input"], {}, "valid username"),
        (["user", "ann"], {}, "No password was typed"),
        (["user", "ann", "--no-input"], {"KGPORTAL_PASSWORD": "short"}, "too short"),
        (["token", "ann"], {"KGPORTAL_PUBLIC": "maybe"}, "KGPORTAL_PUBLIC must be 1 or 0"),
        (["token", "ann"], {"KGPORTAL_WORKERS": "0"}, "KGPORTAL_WORKERS must be a whole number"),
        (["token", "ann"], {"KGPORTAL_TIME_ZONE": "Mars"}, "KGPORTAL_TIME_ZONE must be"),
        (["token", "ann"], {"DATABASE_URL": "portal.db"}, "DATABASE_URL must start with"),
        (["token", "ann"], {"KGPORTAL_HOME": __file__}, "KGPORTAL_HOME: cannot use"),
    ],
)
def test_a_refusal_names_its_cause(portal, call, env, message):
    assert message in portal.run(*call, env=env, status=1).stderr


def test_an_unreachable_database_or_broker(portal, closed_port):
    env = {"DATABASE_URL": f"postgresql://ann:secret@127.0.0.1:{closed_port}/portal"}
    message = portal.run("token", "ann", env=env, status=1).stderr
    assert "Cannot use the database portal" in message
    assert "secret" not in message
    env = {"CELERY_BROKER_URL": f"redis://127.0.0.1:{closed_port}/0"}
    assert "Cannot use the task queue" in portal.run("worker", env=env, status=1).stderr


def test_text_that_the_terminal_cannot_show_is_escaped(portal):
    assert "zo\\xeb" in portal.run("user", "zoë", "--no-input", env={"PYTHONIOENCODING": "ascii"}).stdout


def test_the_environment_overrides_the_env_file(portal):
    (portal.home / ".env").write_text("KGPORTAL_WORKERS=5\nKGPORTAL_WEB_WORKERS=6\n")
    portal.env["KGPORTAL_WEB_WORKERS"] = "7"
    code = "from django.conf import settings as s; print(s.KGPORTAL_WORKERS, s.KGPORTAL_WEB_WORKERS)"
    assert portal.python(code) == "5 7"


def test_a_portal_from_a_newer_version_is_refused(portal):
    portal.python(
        "from django.db.migrations.recorder import MigrationRecorder as R\n"
        "R.Migration.objects.create(app='kgportal', name='9999_future')"
    )
    assert "newer version" in portal.run("user", "ann", "--no-input", status=1).stderr


def test_a_closed_pipe_is_quiet(portal):
    reader, writer = os.pipe()
    os.close(reader)
    assert portal.run("user", "ann", "--no-input", stdout=writer, status=1).stderr == ""
    os.close(writer)


def test_a_small_command_imports_nothing_heavy(portal):
    log = portal.run("user", "ann", "--no-input", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "django.db" in imported
    heavy = {"pandas", "numpy", "pyarrow", "rdflib", "lxml", "httpx", "sqlalchemy", "rest_framework.views"}
    assert not imported & heavy


def test_production_settings_pass_the_deployment_check(portal):
    command = [
        sys.executable,
        ROOT / "manage.py",
        "check",
        "--deploy",
        "--tag=security",
        "--fail-level=WARNING",
    ]
    result = subprocess.run(command, env=portal.env | {"KGPORTAL_URL": "https://portal.example.org"})
    assert result.returncode == 0


def test_ctrl_c_gives_a_plain_message(portal):
    def heed_ctrl_c():  # A shell's background job ignores it, and passes that on.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with portal.popen("user", "ann", stdin=subprocess.PIPE, preexec_fn=heed_ctrl_c) as process:
        prompts = ""
        while "Password (" not in prompts and process.poll() is None:
            prompts += process.stderr.read(1)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 1
        assert process.stderr.read().endswith("kgportal: Interrupted.\n")
