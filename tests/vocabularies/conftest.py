import pytest

from vocabularies.signals import concepts_changed


@pytest.fixture
def announcements():
    """The arguments of each `concepts_changed` that is sent."""
    sent = []

    def listen(**arguments):
        sent.append(arguments)

    concepts_changed.connect(listen)
    yield sent
    concepts_changed.disconnect(listen)
