import pytest

from kgportal.errors import PortalError
from mappings.language.formulas import parse_formula
from mappings.language.patterns import Pattern
from mappings.language.steps import registry
from mappings.language.steps.base import Context
from mappings.language.steps.registry import read_step


@pytest.mark.parametrize(
    ("step", "text", "result"),
    [
        ("digest", "abc", "ba7816bf8f01cfea414140de5dae2223"),
        ("squeeze", "a \u00a0\n b", "a b"),
        (
            "strip_html",
            "<p>a<b>b</b></p><p>c&nbsp;&amp; d<br>e</p><script>x()</script><!-- y -->",
            "ab c & d e",
        ),
        ("strip_html", "R&D", "R&D"),
        ("strip_html", "1 < 2 and https://example.org/?a=1&b=2", "1 < 2 and https://example.org/?a=1&b=2"),
        ({"split_outside_brackets": ","}, "a (b, [c, d]), e", ["a (b, [c, d])", " e"]),
        ("split_outside_brackets", "a (b, c), d :(, e", ["a (b, c)", " d :(", " e"]),
        ({"split": {"pattern": "(,|;)"}}, "a,b;c", ["a", "b", "c"]),
        ({"replace": {"text": ".", "with": "\\1"}}, "a.b", "a\\1b"),
        ({"replace": {"pattern": "(?<x>a)(b)", "with": "\\2\\g<x>"}}, "abc", "bac"),
        ({"extract": r"#(\w+)"}, "#a b #c", ["a", "c"]),
        ({"skip": {"pattern": "^n/?a$"}}, "n/a", ""),
        ({"json": "a[].b"}, '{"a": [{"b": 1}, {"b": true}, {"b": "x"}]}', ["1", "true", "x"]),
        ({"json": "v"}, '{"v": [2.10, NaN, {"w": 1.0}], "v": 3}', ["2.10", '{"w": 1.0}', "3"]),
        ("person_name", "Victor HUGO", "Hugo, Victor"),
        ("person_name", "Thomas MANN", "Mann, Thomas"),
        ({"translate": {"a": "b"}}, "A", "A"),
        ({"translate": {"values": "b", "unknown": "c"}}, "values", "b"),
        ({"compute": "-{value} ^ 2 + ROUND(pi)"}, "3", "-6"),
        ("person_name", "Marie CURIE", "Curie, Marie"),
    ],
)
def test_a_step(step, text, result):
    assert read_step(step).apply(text, Context()) == result


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("strip_htm", "Did you mean 'strip_html'?"),
        ({"lower": None, "upper": None}, "one name"),
        ({"lower": "x"}, "lower: "),
        ({"replace": {"patern": "a"}}, "Did you mean 'pattern'?"),
        ({"replace": {"pattern": "a", "with": "\\2"}}, "names a group"),
        ({"format": "{title}"}, "only the word value"),
        ({"json": "a[["}, "not a JMESPath"),
        ("lookup", "'table' is missing"),
    ],
)
def test_a_wrong_step_says_why(step, message):
    with pytest.raises(ValueError, match=message.replace("?", r"\?")):
        read_step(step)


@pytest.mark.parametrize(
    "text", ["open('x')", "{a}.real", "'a' * 9", "[1]", "1 if 1 else 2", "2 # 3", "", "1 +"]
)
def test_a_formula_is_only_arithmetic(text):
    with pytest.raises(ValueError, match="not a formula"):
        parse_formula(text)


@pytest.mark.parametrize("text", ["9^9^9^9", "(0-1)^0.5", "log(0)", "round(1e308 * 10)"])
def test_a_formula_without_a_finite_result_gives_none(text):
    with pytest.raises(ValueError, match="no finite result"):
        parse_formula(text).result([])


def test_a_pattern_too_large_to_compile_is_refused():
    with pytest.raises(PortalError, match="repeats too much"):
        Pattern("((a{1000}){1000}){1000}")
    assert Pattern(r"[({]{2}\d{1000}-\d{1000}|x").covers("x")


def test_another_package_adds_a_step(tmp_path, monkeypatch):
    (tmp_path / "more_steps.py").write_text(
        "from mappings.language.steps.base import Step\n"
        "class Pad(Step):\n"
        "    main = 'width'\n"
        "    width: int\n"
        "    def apply(self, text, context): return text.zfill(self.width)\n"
    )
    (info := tmp_path / "more_steps-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: more-steps\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[kgportal.steps]\npad = more_steps:Pad\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry.added.cache_clear()
    try:
        assert read_step({"pad": "3"}).apply("7", Context()) == "007"
    finally:
        registry.added.cache_clear()


@pytest.mark.parametrize(
    "text",
    [
        "Where p<q the series ends. Else it does not.",
        "If a<b and c>d then x<y=z, or n<max and m>2",
        "List<String>, vector<int> and Map<K, V>",
        "Ada <ada@example.org>, <https://example.org/>",
        "https://example.org/?a=1&copy=2&region=3&notes; x <!-- y",
    ],
)
def test_text_that_is_no_markup_stays(text):
    assert read_step("strip_html").apply(text, Context()) == text
    assert read_step("strip_html").apply(f"<P>{text}</P>", Context()) == text


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        (
            "<jats:sec><jats:title>Goal</jats:title><jats:p>CO<jats:sub>2</jats:sub></jats:p></jats:sec>",
            "Goal CO2",
        ),
        ("<header>a</header><figure>b<figcaption>c</figcaption></figure>d<br/>e<li>f", "a b c d e f"),
        (
            "un<a href=x title='a > b'>tie</a>d<img src=\"a.png\"><td nowrap>&lt;p&gt; &#233;</td>",
            "untied <p> é",
        ),
        ("<!DOCTYPE html><style>p > a {}</style><![CDATA[kept]]> <b>open", "kept open"),
    ],
)
def test_paragraphs_part_words_and_inline_markup_does_not(text, plain):
    assert read_step("strip_html").apply(text, Context()) == plain


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Mbeki TK", "Mbeki, TK"),
        ("Mbeki, TK", "Mbeki, TK"),
        ("MBEKI TK", "Mbeki, TK"),
        ("TK Mbeki", "Mbeki, TK"),
        ("Holm S", "Holm, S"),
        ("Holm I", "Holm, I"),
        ("Holm JR", "Holm, JR"),
        ("Holm J-P", "Holm, J-P"),
        ("Holm Th.", "Holm, Th."),
        ("Holm JRR Jr", "Holm, JRR Jr"),
        ("van den Holm SK", "van den Holm, SK"),
        ("De Vries S", "De Vries, S"),
        ("Ruiz Soto MA", "Ruiz Soto, MA"),
        ("Sara K Holm", "Holm, Sara K"),
        ("Prof. Dr. Sara Van Holm, PhD", "Van Holm, Sara"),
        ("José Ortega y Gasset", "Ortega y Gasset, José"),
        ("LI Wei", "Li, Wei"),
        ("Ann LEE", "Lee, Ann"),
        ("SARA HOLM", "Holm, Sara"),
    ],
)
def test_a_name_s_parts(text, name):
    assert read_step("person_name").apply(text, Context()) == name


@pytest.mark.parametrize(
    "text",
    [
        *["Holm SAK", "Petrov LI", "Ruiz Soto M", "S. K.", "Holm Jr."],
        *["Holm S, Mbeki TK", "Sara Holm and Tom Berg", "Holm et al.", "Tate Research Group"],
    ],
)
def test_an_unclear_name_is_dropped(text):
    with pytest.raises(ValueError, match=r"may be|not recognised"):
        read_step("person_name").apply(text, Context())


@pytest.mark.parametrize("text", ["Jansen MAJM", "Henry VIII", "Unknown Author", "Ada Berg, Editor"])
def test_what_may_be_no_surname_is_not_made_one(text):
    with pytest.raises(ValueError, match=r"surname or initials|name of one person"):
        read_step("person_name").apply(text, Context())
