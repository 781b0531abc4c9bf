"""Runs the commands of the README and of docs/operating.md, as a reader would type them."""

import re
import subprocess
import sys

import pytest

from kgportal import environment
from tests.fixtures.portal import ROOT

pytestmark = pytest.mark.one_database

# These install or need a container engine. `.ci/installs` tries installing.
NOT_RUN = ("make ", "python3 -m venv", "pip install", "docker ")
KEEP_RUNNING = ("kgportal serve", "kgportal worker")


@pytest.mark.parametrize("page", ["README.md", "docs/operating.md"])
def test_the_commands_work(page, portal, tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    lines = [line.partition("  #")[0].strip() for block in blocks for line in block.splitlines()]
    assert any(line.startswith("kgportal ") for line in lines)
    (tmp_path / "ingest").symlink_to(ROOT / "ingest")
    # Each home folder that the page names is a portal of its own.
    portal.env |= {"HOME": str(tmp_path), "DATABASE_URL": "", "KGPORTAL_PASSWORD": "a reader's password"}
    address = ""

    def shell(line):
        script = f'kgportal() {{ "{sys.executable}" -m kgportal "$@"; }}\n{line}'
        done = subprocess.run(["bash", "-ec", script], env=portal.env, cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, f"{line}\n{done.stderr.decode()}"
        return done.stdout.decode()

    for line in lines:
        if export := re.fullmatch(r"export (\w+)=\S+", line):
            portal.env[export[1]] = shell(f"{line}; printf %s ${export[1]}")
        elif line.startswith(KEEP_RUNNING):
            for server in portal.servers[1:]:
                server.stop()
            server = portal.start(*line.split()[1:], *(["--port", 0] if "serve" in line else []))
            server.wait_for_output("Ctrl-C")
            address = address or re.search(r"http://\S+/", server.output)[0]
        elif not line.startswith(NOT_RUN):
            shell(line.replace("http://127.0.0.1:8000/", address))


def test_the_table_names_every_setting_and_no_other():
    table = (ROOT / "docs/operating.md").read_text().partition("## Settings")[2].partition("\n## ")[0]
    named = {name for cell in re.findall(r"(?m)^\|(.*?)\|", table) for name in re.findall(r"`(\w+)`", cell)}
    assert named - {"KGPORTAL_SETTINGS"} == environment.names_read - {"KGPORTAL_HOME"}
