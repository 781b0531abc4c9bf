"""A sentence-embedding model in ONNX form, from a folder or the Hugging Face hub."""

from collections.abc import Sequence
from functools import cached_property
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgportal.db.bulk import batched
from kgportal.errors import PortalError

_NETWORK = "onnx/model.onnx"
_TOKENIZER = "tokenizer.json"
_MOST_TOKENS = 64
_BATCH = 64


class ModelError(PortalError):
    """The embedding model cannot be used."""


class NotDownloadedError(ModelError):
    pass


class Encoder:
    def __init__(self, model: str, *, download: bool = False) -> None:
        """Finds the model's files."""
        if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
            raise ModelError(f"The embedding model '{model}' needs kgportal's `embeddings` extra installed.")
        self.model = model
        self._network, self._tokenizer = (_find(model, name, download) for name in (_NETWORK, _TOKENIZER))

    @cached_property
    def fingerprint(self) -> str:
        """Differs between models, and between versions of one, whose vectors cannot be compared."""
        digest = blake2b(str(self._network.stat().st_size).encode(), digest_size=8)
        with self._network.open("rb") as file:
            # Samples tell weights apart as well as half a gigabyte does.
            while sample := file.read(4096):
                digest.update(sample)
                file.seek(1 << 20, 1)
        return digest.hexdigest()

    def load(self) -> None:
        """Takes a second or more, and shows whether the files are sound."""
        self.encode(["a"])

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        # The web server and the workers share the machine.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            session = onnxruntime.InferenceSession(self._network, options, ["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(self._tokenizer).compile()
        except Exception as error:  # Neither library has a narrower class for a damaged file.
            raise ModelError(f"The embedding model '{self.model}' cannot be read: {error}") from error
        return session, tokenizer

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit vector for each text: the mean over its tokens."""
        session, tokenizer = self._loaded
        tokens = [_tokens(tokenizer, text) for text in texts]
        by_length: dict[int, list[int]] = {}
        for place, ids in enumerate(tokens):
            by_length.setdefault(len(ids), []).append(place)
        vectors: dict[int, NDArray[np.float32]] = {}
        # Texts of one length need no padding.
        for places in by_length.values():
            for batch in batched(places, _BATCH):
                block = np.array([tokens[place] for place in batch], np.int64)
                zeros = np.zeros_like(block)
                inputs = {"input_ids": block, "attention_mask": zeros + 1, "token_type_ids": zeros}
                output = session.run(None, {i.name: inputs[i.name] for i in session.get_inputs()})[0]
                vectors.update(zip(batch, output.mean(axis=1), strict=True))
        matrix = np.array([vectors[place] for place in range(len(texts))], np.float32)
        return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


def _tokens(tokenizer: Any, text: str) -> list[int]:
    ids = tokenizer.encode(text, padding=None, truncation=None).ids
    # The last token marks the end, and stays.
    return ids[:-1][: _MOST_TOKENS - 1] + ids[-1:]


def _find(model: str, name: str, download: bool) -> Path:
    folder = Path(model).expanduser()
    if folder.is_dir() or folder.is_absolute() or model.startswith("."):
        for path in (folder / name, folder / Path(name).name):
            if path.is_file():
                return path
        raise ModelError(f"The embedding model's folder {folder} has no {name}.")

    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    try:
        return Path(hf_hub_download(model, name, local_files_only=not download))
    except (OSError, ValueError, EntryNotFoundError) as error:
        if not download and isinstance(error, FileNotFoundError):
            raise NotDownloadedError(f"The embedding model '{model}' has not been downloaded yet.") from error
        cause = str(error.__cause__ or error).splitlines()[0]
        raise ModelError(
            f"The embedding model '{model}' is not a folder, and the hub did not give its {name}: {cause}"
        ) from error
