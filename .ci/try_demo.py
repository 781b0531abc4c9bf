"""Runs a command that serves the demo, signs in as it says, and opens every page of the navigation."""

import os
import re
import subprocess
import sys
import tempfile
import threading

import httpx

PATIENCE = 600


def visit(announcement: str) -> None:
    found = re.search(r"running at (\S+).*password: (\S+)", announcement, re.DOTALL)
    assert found, f"The demo did not start:\n{announcement}"
    with httpx.Client(base_url=found[1], follow_redirects=True, timeout=120, trust_env=False) as client:
        form = client.get("/").raise_for_status()
        account = {"username": "demo", "password": found[2]}
        home = client.post(form.url, data=account | {"csrfmiddlewaretoken": client.cookies["csrftoken"]})
        assert "Awaiting review" in home.text, home.text
        pages = set(re.findall(r'href="(/[a-z/0-9-]*)"', home.text))
        assert {"/review/", "/status/", "/admin/"} <= pages, pages
        texts = [client.get(page).raise_for_status().text for page in pages]
        files = set(re.findall(r'"(/static/[^"#?]+)', "".join(texts)))
        assert "/static/kgportal/portal.css" in files, files
        for file in files:
            client.get(file, follow_redirects=False).raise_for_status()
    print(f"The demo served {len(pages)} pages and {len(files)} static files.")


def main(command: list[str]) -> None:
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"KGPORTAL_HOME": home, "PYTHONPATH": ""}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
            deadline = threading.Timer(PATIENCE, server.terminate)
            deadline.start()
            try:
                announcement = ""
                while "Ctrl-C" not in announcement and (line := server.stdout.readline()):
                    announcement += line
                visit(announcement)
            finally:
                deadline.cancel()
                server.terminate()


if __name__ == "__main__":
    main(sys.argv[1:])
