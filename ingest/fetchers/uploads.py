"""Files that were uploaded, and so have landed already."""

from ingest import landing
from ingest.fetchers.base import FetchContext, Fetched, Fetcher
from ingest.fetchers.spec import FetchSpec
from ingest.landing import Landed
from ingest.readers.exclusion import excluded


class UploadFetcher(Fetcher):
    def check(self, spec: FetchSpec, context: FetchContext) -> list[str]:
        wanted = [upload for upload in spec.options if not excluded(upload.name, spec.exclude)]
        if not wanted:
            return ["'exclude' leaves out every uploaded file."]
        return [
            f"The uploaded file '{upload.name}' is not in this portal. Upload it again."
            for upload in wanted
            if not landing.exists(upload.checksum)
        ]

    def fetch(self, spec: FetchSpec, context: FetchContext) -> Fetched:
        files, skipped = [], []
        for upload in spec.options:
            context.tick(f"Taking {upload.name}")
            if excluded(upload.name, spec.exclude):
                skipped.append(upload.name)
            else:
                files.append(Landed(upload.name, upload.checksum, landing.size(upload.checksum)))
        return Fetched(files, skipped=skipped, separate=len(spec.options) > 1)
