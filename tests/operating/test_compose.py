"""The Compose file, as far as it can be checked without an engine."""

import json
import os
import shutil
import subprocess

import pytest

from kgportal import cli, environment
from tests.conftest import missing
from tests.fixtures.portal import ROOT

SECRETS = {"POSTGRES_PASSWORD": "one", "S3_SECRET": "two", "KGPORTAL_SECRET_KEY": "three"}


def config(variables):
    if not shutil.which("docker-compose"):
        missing("docker-compose is not on the PATH.")
    command = ["docker-compose", "--env-file", os.devnull, "config", "--format", "json"]
    env = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)


def test_its_commands_and_settings_are_the_portals(unused_portal):
    services = json.loads(config(SECRETS).stdout)["services"]
    for role in ("web", "worker", "scheduler"):
        assert "volumes" not in services[role]
        program, name, *options = services[role]["command"]
        assert program == "kgportal"
        cli._parser(name, cli._load(name, "kgportal")).parse_args(options)
    variables = services["web"]["environment"]
    assert {name for name in variables if not name.startswith("AWS_")} <= environment.names_read
    unused_portal.env |= variables
    code = "from kgportal.files import place_of; print(place_of('a'))"
    assert unused_portal.python(code) == "s3://kgportal/a"


@pytest.mark.parametrize("name", SECRETS)
def test_it_ships_no_secret(name):
    refusal = config({each: value for each, value in SECRETS.items() if each != name})
    assert refusal.returncode
    assert name in refusal.stderr
