import pytest

from tests.ingest.graph.library import Library


@pytest.fixture
def library(catalogue):
    return Library(catalogue)
