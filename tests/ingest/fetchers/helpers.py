from functools import partial

from ingest import landing
from ingest.fetchers import dispatch
from ingest.fetchers.base import FetchContext
from ingest.fetchers.spec import FetchSpec
from ingest.readers.base import Batch
from ingest.readers.files import read
from ingest.readers.spec import ReadSpec
from kgportal.formats.archives import InputFile


def fetch(written, **context):
    return dispatch.fetch(FetchSpec.model_validate(written), FetchContext(**{"trusted": True, **context}))


def check(written, **context):
    return dispatch.check(FetchSpec.model_validate(written), FetchContext(**{"trusted": True, **context}))


def names(fetched):
    return [file.name for file in fetched.files]


def column(fetched, name):
    """A column's values, as the reader that the fetch implies gives them."""
    files = [InputFile(file.name, partial(landing.open_landed, file.checksum)) for file in fetched.files]
    readings = read(files, ReadSpec.model_validate(fetched.read), expected=[name], separate=fetched.separate)
    return [value for batch in readings if isinstance(batch, Batch) for value in batch.records.values(name)]


def contents(fetched):
    found = []
    for file in fetched.files:
        with landing.open_landed(file.checksum) as stream:
            found.append(stream.read())
    return found
