import re
from datetime import timedelta
from pathlib import Path

import pytest
from django.template import Context, Template
from django.utils import timezone

from tests.fixtures.templates import TEMPLATES


def render(text, **context):
    return Template(text).render(Context(context))


@pytest.mark.parametrize(
    "address", ["javascript:alert(1)", "data:text/html,x", "//example.org", "urn:a", "http://"]
)
def test_only_a_web_address_is_a_link(address):
    assert render("{{ a|link }}", a=address) == address


def test_a_link_escapes_its_address_and_text():
    html = render("{{ a|link:b }}", a='https://example.org/"x', b="<b>")
    assert html == '<a href="https://example.org/&quot;x" rel="noopener noreferrer">&lt;b&gt;</a>'


@pytest.mark.parametrize(
    ("part", "whole", "text"),
    [(999, 1000, "99%"), (1, 1000, "&lt;1%"), (0, 5, "0%"), (5, 5, "100%"), (0, 0, "–")],
)
def test_a_percentage_never_rounds_to_all_or_none(part, whole, text):
    assert render("{{ part|percent:whole }}", part=part, whole=whole) == text


def test_numbers_and_times():
    assert render("{{ 1234567|number }} {{ 0|number }} {{ None|number }}") == "1,234,567 0 –"
    assert ">3\xa0hours ago<" in render("{{ t|ago }}", t=timezone.now() - timedelta(hours=3, minutes=5))
    assert ">within a minute<" in render("{{ t|ago }}", t=timezone.now() + timedelta(seconds=50))
    assert ">in 2\xa0days<" in render("{{ t|ago }}", t=timezone.now() + timedelta(days=2, hours=1))


def test_pagination_keeps_the_filter(components, viewer_client):
    assert 'href="?q=a%26b&amp;page=3" rel="next"' in viewer_client.get("/components/?q=a%26b&page=2").text


def test_no_template_loops_over_items_which_a_key_could_hide():
    loop = re.compile(r"{% for [^%]* in [\w.]+\.items\b")
    assert [path.name for path in Path(TEMPLATES).rglob("*.html") if loop.search(path.read_text())] == []
