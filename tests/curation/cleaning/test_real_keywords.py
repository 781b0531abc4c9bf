"""A curator cleans the SSH Open Marketplace's keywords in a browser, while a real catalogue uses them."""

import re

from playwright.sync_api import expect

from ingest.models import Source
from ingest.runs.execution import run_here
from mappings.history.log import undo
from mappings.models import Decision, Rule
from projects.folders.load import load_project
from tests.fixtures.cleaning import exported, links
from vocabularies.imports import import_skos
from vocabularies.models import KEYWORD_VOCABULARY, Concept, Vocabulary

LABELS = {"dariahTeach": "dariahTeach", "highPerformanceComputingHpc": "high-performance computing"}
BETTER_OF_THE_PAIR = ("keywords", "website", "Archaeology", "network visualization")
OTHER_INITIALS = ("CVS", "SVN", "cdc", "css")
HOMONYMS = ("Migration", "mongo", "Repositories", "mapping", "tweets", "description", "reasoning")


class Curator:
    """Counts each click, key, choice from a list and typed text as an action."""

    def __init__(self, page):
        self.page, self.actions = page, 0

    def do(self, action, *arguments, **options):
        self.actions += 1
        action(*arguments, **options)

    def going(self, action, *arguments, **options):
        with self.page.expect_navigation():
            self.do(action, *arguments, **options)

    def row(self, subject):
        named = self.page.locator("[data-subject]", has_text=re.compile(f"^{re.escape(subject)}$"))
        return self.page.locator("tr[data-row]").filter(has=named)

    def check(self, problem, correct=lambda: None):
        """Read each page of one kind of problem, correct it and tick it; then apply them all."""
        page = self.page
        self.going(page.get_by_label("Problem", exact=True).select_option, label=problem)
        while True:
            correct()
            if not page.locator(".pagination a[rel=next]").count():
                break
            self.going(page.keyboard.press, "t")
        self.do(page.get_by_role("button", name="This page").click)
        self.do(page.keyboard.press, "Control+Enter")
        expect(page.locator(".sheet-preview")).not_to_contain_text("left out")
        expect(page.get_by_label("Why")).to_be_visible()
        self.going(page.get_by_label("Why").press, "Enter", timeout=60_000)

    def shown(self, subjects):
        return [(subject, row) for subject in subjects if (row := self.row(subject)).count()]

    def relabel(self):
        for subject, row in self.shown(LABELS):
            self.do(row.get_by_role("button", name="Change…").click)
            self.do(self.page.locator("#editor [name=label]").fill, LABELS[subject])
            self.do(self.page.keyboard.press, "Enter")
            expect(row).to_contain_text("yours")

    def choose(self, subjects, button):
        for subject, row in self.shown(subjects):
            self.do(row.locator("[data-answer]", has_text=button or subject).click)
            expect(row).to_contain_text("yours")


def survivor(uri):
    concept = Concept.objects.get(uri=uri)
    return survivor(concept.details["isReplacedBy"][0]) if "isReplacedBy" in concept.details else uri


def test_the_real_keywords_are_cleaned_in_under_100_actions(shared, page, curator, skosify_says):
    load_project(shared / "projects/ssh-catalogue")
    keywords = Vocabulary.objects.get(code=KEYWORD_VOCABULARY)
    import_skos(
        keywords, "keywords.ttl", (shared / "data/marketplace-keywords/sshomp-keyword.ttl").read_bytes()
    )
    for source in Source.objects.all():
        run_here(source)
    original, linked, rules = exported(), links(), Rule.objects.count()
    earlier = set(Decision.objects.all())

    she = Curator(page)
    page.goto(keywords.get_absolute_url())
    she.going(page.get_by_role("link", name="Problems").click)
    she.check("No label", she.relabel)
    she.check("Duplicates", lambda: (she.choose(BETTER_OF_THE_PAIR, ""), she.choose(OTHER_INITIALS, "Leave")))
    she.check("Junk")
    she.check("Doubles of closed concepts", lambda: she.choose(HOMONYMS, "Leave"))
    page.goto("/sheet/problems/")
    expect(page.get_by_text("This vocabulary has no problems.")).to_be_visible()
    print(f"{she.actions} actions")
    assert she.actions < 100

    kept = list(keywords.concepts.active())
    assert not [each for each in kept if each.unlabelled or re.search("%[0-9A-F]{2}|<a ", each.label)]
    labels = [each.label for each in kept if not each.deprecated]
    assert len({label.lower() for label in labels}) == len(labels) > 1850
    assert {"C", "C++", "Övdalian", "Migration", "website", *OTHER_INITIALS, *LABELS.values()} <= set(labels)
    assert not {"None", "10 languages", "see here", "web site", "NLP", "BMP"} & set(labels)
    now = links()
    assert [
        term for term, uris in linked.items() if not set(map(survivor, uris)) <= now.get(term, set())
    ] == []
    assert skosify_says() == []

    decisions = [each for each in Decision.objects.order_by("-pk") if each not in earlier]
    assert len(decisions) == 4
    for decision in decisions:
        undo(curator, decision)
    assert (exported(), links(), Rule.objects.count()) == (original, linked, rules)
