from pathlib import Path

import pytest


@pytest.fixture
def components(settings):
    """Serves /components/, a page with every component of the stylesheet."""
    engine = settings.TEMPLATES[0]
    settings.TEMPLATES = [engine | {"DIRS": [*engine["DIRS"], Path(__file__).parent / "templates"]}]
    settings.ROOT_URLCONF = "tests.kgportal.site"
