import pytest

from tests.ingest.wizard.support import Wizard


@pytest.fixture
def wizard(curator_client, catalogue):
    catalogue.load()
    return Wizard(curator_client)
