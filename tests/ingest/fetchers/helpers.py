from ingest import landing
from ingest.fetchers import fetching
from ingest.fetchers.base import FetchContext
from ingest.fetchers.spec import FetchSpec


def fetch(written, **context):
    return fetching.fetch(FetchSpec.model_validate(written), FetchContext(**{"trusted": True, **context}))


def check(written, **context):
    return fetching.check(FetchSpec.model_validate(written), FetchContext(**{"trusted": True, **context}))


def names(fetched):
    return [file.name for file in fetched.files]


def contents(fetched):
    found = []
    for file in fetched.files:
        with landing.open_landed(file.checksum) as stream:
            found.append(stream.read())
    return found
