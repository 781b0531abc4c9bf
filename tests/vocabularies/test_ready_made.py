import csv
from collections import defaultdict
from functools import cache

import pytest

from kgportal.errors import PortalError
from kgportal.text import key_of
from projects.folders.dump import dump_project
from projects.folders.load import load_project
from vocabularies.models import Version, Vocabulary
from vocabularies.ready_made import catalogue, countries
from vocabularies.ready_made.actions import add_ready_made, not_added, offer_new_versions
from vocabularies.ready_made.catalogue import READY_MADE
from vocabularies.skos.checks import check
from vocabularies.skos.codes import own_code
from vocabularies.skos.data import is_uri
from vocabularies.skos.tiers import Hit, best_match, entries_of
from vocabularies.updates.waiting_versions import apply_version, discard_version

LANGUAGES = {
    "eng": ["en", "EN", "eng", "English", "en-GB", "Englisch", "http://id.loc.gov/vocabulary/iso639-1/en"],
    "deu": ["de", "ger", "Deutsch", "allemand"],
    "ell": ["Greek", "Greek, Modern (1453-)", "Modern Greek", "gre"],
    "swa": ["Swahili"],
    "fas": ["Farsi", "Persian"],
    "zho": ["zh-CN", "zh_TW"],
    "ron": ["mol"],
    "enc eng": ["En"],
    "aib ain": ["Ainu"],
    "": ["3 languages", "English-Greek", "Multiple"],
}
COUNTRIES = {
    "KOR": ["KR", "kor", "410", "South Korea", "Republic of Korea", "Südkorea"],
    "GBR": ["UK", "United Kingdom"],
    "CIV": ["Cote d'Ivoire", "Ivory Coast"],
    "": ["Korea", "England", "Europe"],
}
LICENCES = {
    "CC-BY-NC-4.0": [
        "CC BY-NC 4.0",
        "https://spdx.org/licenses/CC-BY-NC-4.0",
        "http://creativecommons.org/licenses/by-nc/4.0/",
        "https://creativecommons.org/licenses/by-nc/4.0/legalcode",
        "Creative Commons Attribution-NonCommercial 4.0 International",
        "Attribution-NonCommercial 4.0 International (CC BY-NC 4.0)",
        "Creative Commons Attribution-NonCommercial 4.0",
    ],
    "CC-BY-ND-3.0": ["Creative Commons - Attribution-NoDerivs 3.0 Unported (CC BY-ND 3.0)"],
    "Apache-2.0": ["Apache 2", "Apache License, Version 2.0", "Apache Licence 2.0"],
    "BSD-3-Clause": ["3-clause BSD", "New BSD License"],
    "LGPL-2.1-only": ["LGPLv2.1"],
    "LGPL-2.0-only": ["LGPL 2"],
    "MIT": ["mit", "MIT Licence", "https://opensource.org/licenses/MIT"],
    "MPL-2.0": ["https://www.mozilla.org/MPL/2.0/"],
    "GPL-3.0-only": ["GPL-3.0", "GPLv3", "GNU GPL3", "GNU General Public Licence, version 3"],
    "GPL-3.0-or-later": ["GPL-3.0+", "GPLv3+", "GPL v3 or later"],
    "GPL-3.0-only GPL-3.0-or-later": ["https://www.gnu.org/licenses/gpl-3.0.html"],
    "": [
        "CC BY",
        "GPL",
        "BSD",
        "4.0",
        "legalcode",
        "https://creativecommons.org/share-your-work/cclicenses/",
    ],
}
MEDIA_TYPES = {
    "image/jpeg": ["JPEG", "jpg", ".JPG", "image/jpg", "Image/JPEG"],
    "application/gzip": ["application/x-gzip", "gz"],
    "application/rdf+xml": [".rdf"],
    "text/plain": ["txt", "plain text", "text/plain; charset=UTF-8"],
    "": ["raw", "news", "plain", "c", "bin", "not"],
}
EXPECTED = {"iso-639-3": LANGUAGES, "iso-3166": COUNTRIES, "spdx": LICENCES, "media-types": MEDIA_TYPES}


@cache
def built(name):
    scheme, hits = READY_MADE[name].scheme(), defaultdict(list)
    for concept in scheme.concepts.values():
        for entry in entries_of(concept):
            code = own_code(concept.uri, concept.details["notation"])
            hits[entry.key].append(Hit(code, entry.kind, entry.text, entry.language))
    return scheme, hits


def matched(name, text):
    found = best_match(text, built(name)[1][key_of(text)], "en")
    return " ".join(found.concepts) if found else ""


@pytest.mark.parametrize("name", READY_MADE)
def test_aliases_match_their_own_concept_or_none(name):
    expected = {text: codes for codes, texts in EXPECTED[name].items() for text in texts}
    assert {text: matched(name, text) for text in expected} == expected


@pytest.mark.parametrize("name", READY_MADE)
def test_it_is_sound_and_no_alias_takes_the_code_or_uri_of_another(name):
    scheme = built(name)[0]
    assert check(scheme) == []
    for uri, concept in scheme.concepts.items():
        code = own_code(uri, concept.details["notation"])
        assert is_uri(uri)
        assert matched(name, uri) == code
        assert code in matched(name, code).split()
        assert code in matched(name, concept.label).split()


def test_real_language_names_match_as_their_publisher_says(shared):
    with (shared / "data/clarin-families/lang-codes.csv").open(encoding="utf-8") as file:
        found = {name: (code, matched("iso-639-3", name)) for code, name in csv.reader(file)}
    differing = {name: match for name, (code, match) in found.items() if match and code not in match.split()}
    # These are ISO's own names. The publisher means one member of two macrolanguages, and misspells zim.
    assert differing == {"Komi": "kom", "Swahili": "swa", "Mesme": "zim"}
    assert sum(code == match for code, match in found.values()) >= 0.9 * len(found)


@pytest.fixture
def upgrade(monkeypatch):
    def with_another_name():
        monkeypatch.setattr(catalogue, "version", lambda package: "99")
        monkeypatch.setitem(countries._ALSO_CALLED, "FR", ["Gaul"])

    return with_another_name


def test_a_newer_package_waits_as_a_version_and_is_offered_once(db, upgrade):
    vocabulary, report = add_ready_made("iso-3166", "countries")
    assert vocabulary.closed
    assert report.added > 240
    assert [each.name for each in not_added()] == ["iso-639-3", "spdx", "media-types"]
    offer_new_versions()
    assert not Version.objects.exists()

    upgrade()
    offer_new_versions()
    version = Version.objects.waiting().get()
    assert (version.name, version.summary) == (
        "iso3166 99, babel 99",
        "Concepts: 0 added, 1 changed, 0 removed.",
    )
    discard_version(version)
    offer_new_versions()
    assert not Version.objects.exists()


def test_a_folder_names_one_and_its_dump_keeps_the_version(db, tmp_path, upgrade):
    (tmp_path / "project.yaml").write_text("vocabularies: {countries: {builtin: iso-3166}}")
    load_project(tmp_path)
    assert load_project(tmp_path).parts.updated == []
    dump_project(tmp_path / "dump")
    Vocabulary.objects.get(code="countries").concepts.all().delete()
    Vocabulary.objects.filter(code="countries").delete()

    upgrade()
    load_project(tmp_path / "dump")
    vocabulary = Vocabulary.objects.get(code="countries")
    assert (vocabulary.closed, vocabulary.builtin) == (True, "iso-3166")
    offer_new_versions()
    assert apply_version(None, Version.objects.waiting().get()).changed == 1


def test_loading_again_takes_the_newer_package(db, tmp_path, upgrade):
    (tmp_path / "project.yaml").write_text("vocabularies: {countries: {builtin: iso-3166}}")
    load_project(tmp_path)
    upgrade()
    offer_new_versions()
    assert load_project(tmp_path).parts.updated == ["vocabulary countries"]
    assert not Version.objects.waiting().exists()


def test_an_unknown_name_is_refused_with_its_line(db, tmp_path):
    (tmp_path / "project.yaml").write_text("vocabularies:\n  licences: {builtin: spxd}")
    with pytest.raises(PortalError, match=r"2.*Did you mean 'spdx'"):
        load_project(tmp_path)


def test_the_api_adds_one(admin_api):
    answer = admin_api.post("/api/v1/vocabularies/", {"code": "lands", "builtin": "iso-3166"}, format="json")
    assert (answer.status_code, answer.json()["builtin"], answer.json()["closed"]) == (201, "iso-3166", True)
    again = admin_api.post("/api/v1/vocabularies/", {"code": "more", "builtin": "iso-3166"}, format="json")
    assert "already belongs to the vocabulary 'lands'" in again.text
    both = {"code": "both", "builtin": "spdx", "reconcile": {"url": "http://127.0.0.1/api"}}
    assert "either reconcile or builtin" in admin_api.post("/api/v1/vocabularies/", both, format="json").text
