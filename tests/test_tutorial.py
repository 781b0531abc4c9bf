"""Follows docs/tutorial.md in Chromium, on a served portal, reading every step from the page itself."""

import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.fixtures.portal import ROOT

pytestmark = pytest.mark.one_database

DOCS = ROOT / "docs"
TUTORIAL = (DOCS / "tutorial.md").read_text(encoding="utf-8")
PASSWORD = "a reader's password"
# What a numbered step may ask for. Words in curly quotes are what the reader should then see.
INSTRUCTION = re.compile(
    r"""(?:open|press)\ \*\*(?P<control>.+?)\*\*
      | press\ the\ key\ `(?P<key>.+?)`
      | choose\ \[.+?\]\((?P<file>.+?)\)\ under\ \*\*(?P<field>.+?)\*\*
      | “(?P<seen>.+?)”""",
    re.IGNORECASE | re.VERBOSE,
)
# Longer than the queue ignores a key for, after an item has appeared.
READING_MS = 600


def block(language):
    return re.search(rf"```{language}\n(.*?)```", TUTORIAL, re.DOTALL)[1].splitlines()


def instructions():
    for step in re.findall(r"(?m)^\d+\. (.*(?:\n   .*)*)", TUTORIAL):
        text = " ".join(step.split())
        assert INSTRUCTION.search(text), f"Nothing to do or see in: {text}"
        assert "**" not in INSTRUCTION.sub("", text), f"A control that the test would not use in: {text}"
        yield from INSTRUCTION.finditer(text)


def follow(page, instruction):
    if name := instruction["control"]:
        # A name may go on with details, as in "Download CSV, 3 KB". The sidebar comes first in the page.
        named = re.compile(rf"^\s*{re.escape(name)}\b")
        page.get_by_role("link", name=named).or_(page.get_by_role("button", name=named)).first.click()
    elif key := instruction["key"]:
        page.wait_for_timeout(READING_MS)
        page.keyboard.press(key)
    elif file := instruction["file"]:
        page.get_by_label(instruction["field"], exact=True).set_input_files(DOCS / file)
    else:
        expect(page.locator("main")).to_contain_text(instruction["seen"], use_inner_text=True, timeout=60_000)


def test_the_tutorial_leads_from_a_raw_file_to_a_curated_export(portal, page_as):
    *setup, serve = [
        line.partition("#")[0].split()[1:] for line in block("sh") if line.startswith("kgportal")
    ]
    for arguments in setup:
        portal.run(*arguments, env={"KGPORTAL_PASSWORD": PASSWORD})
    assert serve == ["serve"]
    page = page_as(None)
    page.goto(portal.serve().url)
    page.get_by_label("Username").fill(re.search(r"sign in as `(\w+)`", TUTORIAL)[1])
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()

    *steps, last = instructions()
    for instruction in steps:
        follow(page, instruction)
    with page.expect_download() as download:
        follow(page, last)

    with zipfile.ZipFile(download.value.path()) as export:
        edges = export.read(re.search(r"In the zip file, `(.+?)`", TUTORIAL)[1]).decode()
    assert set(block("csv")) <= set(edges.splitlines())
    assert "misc" not in edges
