"""A push fits what it sends to what a Marketplace can store, and its dry run says what that leaves out."""

import pytest

from exchange.marketplace.client.limits import spelled
from kgportal.errors import PortalError
from tests.exchange.marketplace.support import change, dry_run, push


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("https://example.org/a|b?c=d|e", "https://example.org/a%7Cb?c=d%7Ce"),
        ("https://example.org/100%/a%20b", "https://example.org/100%25/a%20b"),
        ("https://example.org/a[1]?b[]=2#c[3]", "https://example.org/a%5B1%5D?b[]=2#c[3]"),
        ("https://example.org/#/a#b", "https://example.org/#/a%23b"),
        ("https://example.org/{a}\u00a0^", "https://example.org/%7Ba%7D%C2%A0%5E"),
        ("https://[2001:db8::1]:8/Köln?a=b&c#", "https://[2001:db8::1]:8/Köln?a=b&c#"),
        ("mailto:a@example.org", "mailto:a@example.org"),
    ],
)
def test_an_address_is_encoded_only_where_it_would_be_refused(text, sent):
    assert spelled("url", text) == sent


@pytest.mark.parametrize(
    ("type", "text"),
    [
        ("url", "urn:nbn:de:1"),
        ("url", "https://example.org:http/"),
        ("url", "https://example.org/" + "|" * 700),
        ("string", "x" * 2049),
        ("int", "1.5"),
        ("float", "many"),
        ("date", "2021-05"),
        ("boolean", "perhaps"),
    ],
)
def test_a_value_without_a_spelling_there_is_named(type, text):
    with pytest.raises(PortalError, match="the Marketplace takes"):
        spelled(type, text)


def test_a_push_of_what_does_not_fit_succeeds_as_its_dry_run_said(catalogue, market, target):
    market.value_types |= {"issued": "date", "extent": "string"}
    catalogue.edit(
        "project.yaml", "summary: {}", "summary: {}\n  page: {type: url}\n  issued: {}\n  extent: {}"
    )
    fields = "".join(f"\n      {name}: {name}" for name in ("summary", "page", "issued", "extent"))
    catalogue.edit("sources/courses.yaml", "year: year", f"year: year{fields}")
    rows = [
        "id,title,summary,page,issued,extent,year,activities,topics,teams,after",
        f"long,{'T' * 1100},{'é' * 5000},,,{'x' * 3000},,,,,",
        f"full,Full,{'d' * 4096},https://example.org/a|b,2021-05-06,,,,,,",
        "vague,Vague,,,2021,,,,,,",
        f"{'i' * 256},Long id,,,,,,,,,",
    ]
    catalogue.write("courses.csv", "\n".join(rows))
    catalogue.load()
    catalogue.ingest()

    dry = dry_run(target)
    assert dry.counts == {"created": 3, "omitted": 5}
    assert sorted(line.node[:5] for line in dry.lines.filter(outcome="omitted")) == [
        "iiiii",
        *["long"] * 3,
        "vague",
    ]
    done = push(target, dry)
    assert (done.status, done.counts) == ("succeeded", dry.counts)
    long, full = market.items["long"], market.items["full"]
    assert (long["label"], long["description"]) == ("T" * 1023 + "…", "é" * 4095 + "…")
    assert (full["description"], full["accessibleAt"]) == ("d" * 4096, ["https://example.org/a%7Cb"])
    assert push(target).counts == {"unchanged": 3, "omitted": 5}


def test_the_source_links_to_ids_that_are_addresses(courses, market, target):
    text = (courses.folder / "courses.csv").read_text()
    courses.write("courses.csv", text.replace("\nc", "\nhttps://example.org/courses/c"))
    courses.ingest()
    push(target)
    assert market.sources[0]["urlTemplate"] == "{source-item-id}"


@pytest.mark.parametrize("id", ["c1", "https://example.org/c/1", "ex:1"])
def test_the_sources_link_leads_to_the_node_whatever_its_id(courses, market, target, viewer_client, id):
    courses.edit("project.yaml", "vocabularies:\n", "prefixes: {ex: 'https://example.com/'}\nvocabularies:\n")
    courses.load()
    change(courses, "c1,Reading", f"{id},Reading")
    push(target)
    link = market.sources[0]["urlTemplate"].replace("{source-item-id}", market.items[id]["sourceItemId"])
    assert "Reading at a distance" in viewer_client.get(link.removeprefix("https://example.org")).text
