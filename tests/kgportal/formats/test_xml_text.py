import pytest

from kgportal.formats.xml_text import text_of_html, text_of_xml


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>One.</p><p>Two</p>", "One. Two"),
        ("<p>One</p>\n<p>Two</p>", "One\nTwo"),
        ("Sea<lb/>charts<pb n='2'/>again", "Sea charts again"),
        ("naviga\n  <lb break='no'/>tion", "navigation"),
        ("<lg><l>Full fathom</l><l>five</l></lg>", "Full fathom five"),
        ("<hi>T</hi>he <persName>Roe</persName>s read (<title>Emma</title>).", "The Roes read (Emma)."),
        ("Word<note>aside</note>next", "Word aside next"),
        ("<sec><title>Aim</title><p>CO<sub>2</sub> in <italic>E.</italic></p></sec>", "Aim CO2 in E."),
        ("<title>Aim</title>To see", "Aim To see"),
        ("<j:p xmlns:j='urn:j'>a</j:p><j:p xmlns:j='urn:j'>b<j:break/>c</j:p>", "a b c"),
        ("<b>un</b><i>done</i>", "undone"),
        (
            "<para>a <emphasis>b</emphasis>c</para><itemizedlist><listitem>d</listitem></itemizedlist>",
            "a bc d",
        ),
        ("<chronitem><date>1901</date><event>Born</event></chronitem>", "1901 Born"),
        ("<vorname>Ada</vorname><nachname>Berg</nachname>", "Ada Berg"),
        ("erste<umbruch/>zweite <fett>Z</fett>eile<marke/>.", "erste zweite Zeile."),
        ("a &amp; b&nbsp;c<br>d", "a & b\xa0c d"),
    ],
)
def test_words_are_parted_by_blocks_only(markup, text):
    assert text_of_xml(markup) == text


def test_html():
    assert (
        text_of_html("<ul><li>R&D<li>caf&eacute;<script>x()</script></ul><!-- no -->1 < 2")
        == "R&D café 1 < 2"
    )


def test_a_formula_stays_one_word():
    assert text_of_xml("above <math><msub><mi>T</mi><mi>c</mi></msub></math>") == "above Tc"
