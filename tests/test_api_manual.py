import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.conftest import missing

pytestmark = pytest.mark.one_database

MANUAL = Path(__file__).parents[1] / "docs" / "api.md"


def test_the_manuals_script_runs_decides_and_undoes(portal):
    if not shutil.which("curl"):
        missing("curl is not on the PATH.")
    token, server = portal.token("curator"), portal.serve("", "--demo")
    script = re.search(r"```sh\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    env = os.environ | {"URL": server.url, "TOKEN": token}
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script], env=env, capture_output=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    assert b"time,run,source,record" in done.stdout
    actions = (
        "from mappings.models import Decision; print(*Decision.objects.values_list('action', flat=True))"
    )
    assert portal.python(actions) == "undo map"
