"""Settings, accounts, the command, and what every other package shares."""

import os

__version__ = "0.2.0"

# NumPy reads this as it loads. Our matrices are small, and its idle threads spin on the cores that we need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# So does Arrow's allocator. With huge pages it has the system clear megabytes for each short-lived array.
os.environ.setdefault("MIMALLOC_ALLOW_THP", "0")

APPS = (
    "kgportal", "vocabularies", "mappings", "ingest", "curation", "exchange", "linkage", "publishing",
    "projects",
)  # fmt: skip

EMBEDDING_MODELS = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2,sentence-transformers/all-MiniLM-L6-v2"
)
"""The default: a model for fifty languages, and one that knows English terms better."""
