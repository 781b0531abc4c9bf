"""Schemathesis, run from the OpenAPI schema against a server on loopback.

KGPORTAL_TEST_FUZZ_SECONDS makes it search for longer, and KGPORTAL_TEST_FUZZ_SEED elsewhere.
"""

import json
import os
import subprocess
import sys
import traceback

import pytest
from django.core.management import call_command
from django.core.signals import got_request_exception

from kgportal.accounts.tokens import issue_token
from kgportal.models import User

CONFIGURATION = """
[checks]
enabled = false
not_a_server_error.enabled = true

[dictionaries]
ids = {values = [1, 2, 3]}
names = {values = ["courses", "activities"]}

[parameters]
"path.id" = {dictionary = "ids", probability = 0.7}
"path.name" = {dictionary = "names", probability = 0.7}
"path.code" = {dictionary = "names", probability = 0.7}
"""


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    file = tmp_path_factory.mktemp("openapi") / "schema.json"
    call_command("spectacular", validate=True, fail_on_warn=True, format="openapi-json", file=file)
    return file


def test_the_schema_is_valid_and_gives_no_warning(schema):
    assert "/api/v1/decisions/" in json.loads(schema.read_text())["paths"]


def test_no_generated_request_is_a_fault(transactional_db, site, live_server, schema, tmp_path):
    """`site` has no network, so no generated address is looked up or reached. No worker runs."""
    faults = {}

    def note(request, **_):
        faults[traceback.format_exc(-6)] = f"{request.method} {request.get_full_path()}"

    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION)
    token = issue_token(User.objects.get(pk=site["account"]), "fuzzing")
    seconds = os.environ.get("KGPORTAL_TEST_FUZZ_SECONDS")
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", schema, f"--url={live_server.url}"),
        *([f"--max-time={seconds}"] if seconds else ["--phases=fuzzing", "--max-examples=5"]),
        f"--seed={os.environ.get('KGPORTAL_TEST_FUZZ_SEED', 1)}",
        f"--header=Authorization: Token {token}",
        "--max-redirects=0",
        "--request-timeout=120",
        "--suppress-health-check=all",
        "--generation-database=none",
        "--warnings=off",
        "--no-shrink",
    ]
    got_request_exception.connect(note)
    try:
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    finally:
        got_request_exception.disconnect(note)
    print(result.stdout, result.stderr)
    assert not faults, "\n".join(f"{request}\n{trace}" for trace, request in faults.items())
    assert result.returncode == 0
