import pytest


@pytest.fixture
def topics(catalogue):
    """Ingests the tiny project with these further cells of activities and of topics."""

    def ingest(*topics, activities=()):
        cells = [("", each) for each in topics] + [(each, "") for each in activities]
        rows = "".join(f'x{n},X,2024,"{activity}","{topic}",,\n' for n, (activity, topic) in enumerate(cells))
        catalogue.edit("courses.csv", "c4,", rows + "c4,")
        catalogue.load()
        catalogue.ingest()

    return ingest


@pytest.fixture
def recommended(viewer_api):
    """The route's answers, by value."""

    def read(**query):
        reply = viewer_api.get("/api/v1/recommendations/", {"page_size": 500, **query})
        assert reply.status_code == 200, reply.json()
        return {each["value"]: each for each in reply.json()["results"]}

    return read
