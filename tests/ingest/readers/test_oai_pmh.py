import pytest

from ingest.readers.oai_pmh import NAMESPACES
from kgportal.errors import PortalError
from tests.ingest.readers.support import read_file, read_files


def reply(inside):
    return f'<OAI-PMH xmlns="{NAMESPACES["oai"]}" xmlns:dc="{NAMESPACES["dc"]}">{inside}</OAI-PMH>'


def page(**titles):
    records = "".join(
        f"<record><header><identifier>{name}</identifier></header><dc:title>{title}</dc:title></record>"
        if title
        else f'<record><header status="deleted"><identifier>{name}</identifier></header></record>'
        for name, title in titles.items()
    )
    return reply(f"<ListRecords>{records}<resumptionToken/></ListRecords>")


def harvest(*pages):
    return read_files({f"page-{n}.xml": data for n, data in enumerate(pages, 1)}, spec={"format": "oai-pmh"})


def test_only_the_latest_occurrence_counts():
    nothing_new = reply('<error code="noRecordsMatch"/>')
    result = harvest(page(a="old", b="gone", c=None, d="same"), nothing_new, page(a="new", b=None, c="back"))
    assert result.column("dc:title") == ["same", "new", "back"]
    assert list(zip(result.files, result.rows, strict=True)) == [
        ("page-1.xml", 4),
        ("page-3.xml", 1),
        ("page-3.xml", 3),
    ]


def test_a_deleted_header_in_plain_xml_is_a_record():
    assert read_file("a.xml", page(a=None), records="//oai:record", namespaces=NAMESPACES).rows == [1]


@pytest.mark.parametrize(
    "bad", [page(a="x", b="Map")[:-70], reply('<error code="badResumptionToken"/>'), "<html/>"]
)
def test_a_bad_page_is_named(bad):
    with pytest.raises(PortalError, match=r"^page-2\.xml"):
        harvest(page(c="x"), bad)


def test_zenodo_s_chain(shared):
    pages = [(shared / f"data/zenodo-oai-pmh/chain-page{n}.xml").read_bytes() for n in (1, 2, 3)]
    assert len(harvest(*pages).column("oai:header/oai:identifier")) == 8
