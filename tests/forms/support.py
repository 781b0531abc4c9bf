"""Which forms the templates have, and which of them a test has submitted in the browser."""

import re
from fnmatch import fnmatch
from pathlib import Path

import pytest
from playwright.sync_api import expect

TEMPLATES = Path(__file__).resolve().parents[2] / "templates"
FORM = re.compile(r"<form(?=[\s>{])")

# The storage outlasts the page, which a submission usually leaves.
RECORDER = """
for (const type of ["submit", "htmx:beforeRequest"]) {
  addEventListener(type, ({ target: { dataset } }) => dataset.form && localStorage.setItem(dataset.form, ""));
}
"""


def forms_in(*patterns):
    """Each form of these templates, as `accounts/tokens.html#2`."""
    names = [path.relative_to(TEMPLATES).as_posix() for path in TEMPLATES.rglob("*.html")]
    return {
        f"{name}#{number}"
        for name in names
        if any(fnmatch(name, pattern) for pattern in patterns)
        for number, _ in enumerate(FORM.finditer((TEMPLATES / name).read_text()), 1)
    }


def submits(*templates):
    """The test fails unless it submits every form of these templates."""
    return pytest.mark.submits(*templates)


class Visitor:
    """A browser tab, in the words of somebody who fills in forms."""

    def __init__(self, page):
        self.page = page
        page.context.add_init_script(RECORDER)
        page.on("dialog", lambda question: question.accept())

    def open(self, address):
        self.page.goto(address)
        return self

    def within(self):
        return self.page.locator("dialog:modal" if self.page.locator("dialog:modal").count() else "body")

    def fill(self, **values):
        for name, value in values.items():
            control = self.within().locator(f"[name={name}]:visible").last
            if isinstance(value, tuple):
                control.set_input_files({"name": value[0], "mimeType": "", "buffer": value[1].encode()})
            elif control.evaluate("control => control.tagName") == "SELECT":
                control.select_option(value)
            else:
                control.fill(value)
        return self

    def tick(self, label):
        self.within().get_by_label(label).first.check()
        return self

    def pick(self, label, box=None):
        """Choose a concept from a picker's list."""
        (box or self.within().locator("input[role=combobox]:visible").first).fill(label)
        self.page.get_by_role("option", name=label).first.click()
        return self

    def button(self, name):
        pattern = re.compile(rf"^\s*{re.escape(name)}" if isinstance(name, str) else name.pattern)
        return self.within().get_by_role("button", name=pattern).first

    def press(self, name):
        """Press the first button whose name starts so, and wait for the answer."""
        self.button(name).click()
        self.page.wait_for_load_state()
        self.page.wait_for_selector(".htmx-request", state="detached")
        return self

    def download(self, name):
        with self.page.expect_download() as started:
            self.button(name).click()
        return started.value.path().read_text(encoding="utf-8-sig")

    def sees(self, text, where="body"):
        expect(self.page.locator(where).first).to_contain_text(text)
        return self

    def misses(self, text, where="main"):
        expect(self.page.locator(where).first).not_to_contain_text(text)
        return self

    def submitted(self):
        origins = self.page.context.storage_state()["origins"]
        return {item["name"] for origin in origins for item in origin["localStorage"]}
