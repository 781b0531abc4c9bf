import pytest

from tests.mappings.own_concepts.keywords import KEYWORD_FILE


@pytest.fixture
def keywords(catalogue):
    """The catalogue, ingested against a keyword vocabulary that has its topics but for `presenting`."""
    catalogue.write("keywords.ttl", KEYWORD_FILE)
    catalogue.edit(
        "project.yaml", "vocabularies:\n", "vocabularies:\n  sshoc-keyword: {file: keywords.ttl}\n"
    )
    catalogue.load()
    catalogue.ingest()
    return catalogue
