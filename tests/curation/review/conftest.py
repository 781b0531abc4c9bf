import pytest


@pytest.fixture
def backlog(catalogue):
    """The tiny project, with variants, an exact match, a list, and a second source."""
    catalogue.edit("courses.csv", "c4,", 'c5,Words,2024,,"tokenised|tokenization|publishing|OCR, HTR",,\nc4,')
    catalogue.write("tools.csv", "id,does,tags\nt1,Mapping,python|tokenised\n")
    catalogue.write(
        "sources/tools.yaml",
        """
        fetch: {file: tools.csv}
        nodes:
          tool:
            type: Item
            id: id
            properties: {activity: does, keyword: {column: tags, split: "|"}}
        """,
    )
    catalogue.load()
    catalogue.ingest()
    catalogue.ingest("tools")
    return catalogue
