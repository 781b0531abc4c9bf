"""Going through the wizard as a browser would: each post holds what the page's form holds."""

from django.core.files.uploadedfile import SimpleUploadedFile
from lxml import html

from projects.models.drafts import Draft

BOOKS = """\
code,Title,Authors,Pages,Published,Activities,Tags,Sequel to,In print
b1,"Maps, old and new",Ada Vale; Bo Lind,120,2020-01-05,Publishing,"maps, history",,yes
b2,Names,Bo Lind,98,2021-03-04,Analysing|Entity tagging,history,b1,no
b3,More names,Cy Moor; Ada Vale,310,2022-11-30,Analysing|whistling,"text, maps",b2,yes
"""


def file(name, content):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


class Wizard:
    def __init__(self, client):
        self.client = client

    def open(self, address):
        return self._show(self.client.get(address, follow=True), address)

    def start(self, name="books.csv", content=BOOKS):
        return self.open("/sources/-/new/").submit(files=file(name, content))

    def edit(self, name, step="mapping"):
        return self._show(self.client.post(f"/sources/{name}/edit/", {"step": step}, follow=True), "")

    def step(self, name):
        return self.open(f"/sources/-/{self.draft.pk}/{name}/")

    def submit(self, changes=None, **more):
        data = self.values() | (changes or {}) | more
        return self._show(self.client.post(self.address, data, follow=True), self.address)

    def values(self):
        form = self.page.get_element_by_id("step")
        values = {name: value.replace("\n", "") for name, value in form.form_values()}
        return values | {area.name: area.value.removeprefix("\n") for area in form.iter("textarea")}

    def row(self, property):
        """The prefix of the fields of a property's row."""
        return next(k for k, v in self.values().items() if k.endswith("-name") and v == property)[:-5]

    @property
    def draft(self):
        return Draft.objects.get(pk=self.address.split("/")[3])

    @property
    def text(self):
        return " ".join(self.page.text_content().split())

    def _show(self, response, address):
        self.status = response.status_code
        self.address = response.redirect_chain[-1][0] if response.redirect_chain else address
        self.page, self.context = html.fromstring(response.content), response.context
        return self
