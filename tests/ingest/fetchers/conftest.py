import pytest


@pytest.fixture(autouse=True)
def empty_landing(settings, tmp_path_factory):
    settings.MEDIA_ROOT = tmp_path_factory.mktemp("files")
