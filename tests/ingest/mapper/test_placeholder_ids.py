import pytest

DATA = "doi,url,title\nn/a,,A\nN/A,http://b,B\n-,,C\n10.1/d,,D\nunknown,,E\n"


@pytest.mark.parametrize(
    ("id", "made"),
    [
        ("doi", {"10.1/d", "unknown"}),
        ("{template: 'doi:{doi}'}", {"doi:10.1/d", "doi:unknown"}),
        ("{first: [doi, url], prefix: 'x:', steps: [lower]}", {"x:10.1/d", "x:unknown"}),
    ],
)
def test_records_are_not_fused_on_a_placeholder(build, id, made):
    assert set(build(f"nodes: {{thing: {{type: Thing, id: {id}, name: title}}}}", DATA).nodes) == made
    assert build.noted("placeholder, not an id") == 3


def test_a_category_or_a_translated_id_may_look_like_one(build):
    mapping = """
        nodes:
          strand: {type: Thing, id: sign}
          named: {type: Thing, id: {column: sign, steps: [{translate: {'-': minus}}]}, name: title}
        """
    assert set(build(mapping, "sign,title\n-,Reverse\n").nodes) == {"-", "minus"}


def test_a_databases_null_is_no_id(build):
    built = build("nodes: {thing: {type: Thing, id: id, name: title}}", "id,title\nNULL,A\nNULL,B\nnull,C\n")
    assert set(built.nodes) == {"null"}
