import pytest

from tests.projects.wizard.support import Wizard


@pytest.fixture
def wizard(curator_client, catalogue):
    catalogue.load()
    return Wizard(curator_client)
