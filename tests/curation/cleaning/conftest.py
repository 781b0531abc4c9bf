"""`messy`: the tiny project, with keywords that need cleaning."""

import pytest

from tests.fixtures.cleaning import load_messy


@pytest.fixture
def messy(catalogue):
    return load_messy(catalogue)
