import pytest

from curation.records.corrections import canonical
from kgportal.errors import PortalError
from mappings.models import Property


@pytest.mark.parametrize(
    ("kind", "text", "advice"),
    [
        ("date", "03/04/2020", "as 2020-12-31"),
        ("date", "2011/12", "as 2020-12-31"),
        ("number", "1,250", "without marks between thousands"),
        ("url", "https://a.example https://b.example", "one address"),
    ],
)
def test_a_curator_is_told_how_to_write_a_value_and_of_no_setting(kind, text, advice):
    with pytest.raises(PortalError, match=f"^'{text}' is .*{advice}") as refusal:
        canonical(Property(kind=kind), [text], ())
    assert "read." not in str(refusal.value)
    assert "split" not in str(refusal.value)
