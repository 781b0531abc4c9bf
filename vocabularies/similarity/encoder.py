"""A sentence-embedding model, which turns texts into vectors."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from hashlib import blake2b
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgportal.db.bulk import batched
from vocabularies.similarity import bert, teamwork
from vocabularies.similarity.model_files import ModelError, find_model

_MOST_TOKENS = 64
_TOKENS_IN_BATCH = 256
# Raise it when the same files give other vectors.
_REVISION = b"2"


class Encoding(NamedTuple):
    """The work of encoding some texts. Its steps hardly need Python's lock, so they suit another thread."""

    steps: list[teamwork.Step]
    vectors: Callable[[], NDArray[np.float32]]
    """Takes the steps that are left."""


class Encoder:
    """One model, or several whose vectors are joined: one for all languages, then one for English."""

    def __init__(self, models: str, folder: Path, *, download: bool = False) -> None:
        """Finds and loads the models, which commas separate. What is made of them is kept in `folder`."""
        self.folder = folder
        names = [models] if Path(models).is_dir() else filter(None, map(str.strip, models.split(",")))
        self._models = [_Model(name, folder, download) for name in names]
        folder.mkdir(parents=True, exist_ok=True)
        self.widths = [model.load() for model in self._models]
        self.fingerprint = "-".join(model.fingerprint for model in self._models)

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit vector for each text, whatever its letter case."""
        encoding = self.encoding(texts)
        teamwork.start(encoding.steps)
        return encoding.vectors()

    def encoding(self, texts: Sequence[str]) -> Encoding:
        parts = [model.encoding(texts) for model in self._models]

        def vectors() -> NDArray[np.float32]:
            return np.hstack([part.vectors() for part in reversed(parts)][::-1]) / len(parts) ** 0.5

        return Encoding([step for part in parts for step in part.steps], vectors)


class _Model:
    def __init__(self, model: str, folder: Path, download: bool) -> None:
        self.model, self.folder = model, folder
        self._files = find_model(model, download=download)

    @cached_property
    def fingerprint(self) -> str:
        """Differs between models, and between versions of one, whose vectors cannot be compared."""
        digest = blake2b(str(self._files.weights.stat().st_size).encode(), digest_size=8, salt=_REVISION)
        with self._files.weights.open("rb") as file:
            # Samples tell weights apart as well as half a gigabyte does.
            while sample := file.read(4096):
                digest.update(sample)
                file.seek(1 << 20, 1)
        return digest.hexdigest()

    def load(self) -> int:
        """Takes about a second, and shows whether the files are sound. Gives the length of a vector."""
        try:
            return self.encoding(["a"]).vectors().shape[1]
        except Exception as error:  # None of the libraries has a narrower class for a damaged file.
            raise ModelError(f"The embedding model '{self.model}' cannot be read: {error}") from error

    def encoding(self, texts: Sequence[str]) -> Encoding:
        """Of the mean over each text's tokens, as a unit vector."""
        familiar = cache(self._familiar_case)
        texts = [" ".join(map(familiar, text.lower().split())) for text in texts]
        # The last token marks the end, and stays.
        tokens = [ids[:-1][: _MOST_TOKENS - 1] + ids[-1:] for ids in map(self._tokenizer, texts)]
        # Texts of one length need no padding.
        by_length = defaultdict(list)
        for place, ids in enumerate(tokens):
            by_length[len(ids)].append(place)
        batches = [b for length, same in by_length.items() for b in batched(same, _TOKENS_IN_BATCH // length)]
        network = self._network(tokens)
        blocks = (np.array([tokens[place] for place in batch], np.int64) for batch in batches)
        steps = [teamwork.Step(partial(network, block)) for block in blocks]

        def vectors() -> NDArray[np.float32]:
            means = np.concatenate(teamwork.finish(steps))[np.argsort(np.concatenate(batches))]
            return means / np.linalg.norm(means, axis=1, keepdims=True)

        return Encoding(steps, vectors)

    def _familiar_case(self, word: str) -> str:
        """A model knows a word best in the case that takes the fewest tokens: `Arbeitslohn`, but `wages`."""
        return min(word, word.capitalize(), key=lambda spelling: len(self._tokenizer(spelling)))

    @cached_property
    def _tokenizer(self) -> Callable[[str], list[int]]:
        if self._files.tokenizer.suffix == ".json":
            from tokenizers import Tokenizer

            tokenizer = Tokenizer.from_file(self._files.tokenizer).compile()
            return lambda text: tokenizer.encode(text, padding=None, truncation=None).ids
        from sentencepiece import SentencePieceProcessor

        pieces = SentencePieceProcessor(model_file=str(self._files.tokenizer))
        # XLM-R numbers its tokens one higher than its file does, after <s>, <pad>, </s> and <unk>.
        return lambda text: [0, *(id_ + 1 if id_ else 3 for id_ in pieces.encode(text)), 2]

    def _network(self, texts: list[list[int]]) -> Callable[[NDArray[np.int64]], NDArray[np.float32]]:
        """From some of these texts' tokens, all of one length, to their means."""
        session = self._session
        if self._files.config:
            embedded = bert.embedder(self._weights, texts)
            return lambda block: session.run(None, {"embedded": embedded(block)})[0].mean(axis=1)

        def run(block: NDArray[np.int64]) -> NDArray[np.float32]:
            zeros = np.zeros_like(block)
            inputs = {"input_ids": block, "attention_mask": zeros + 1, "token_type_ids": zeros}
            return session.run(None, {i.name: inputs[i.name] for i in session.get_inputs()})[0].mean(axis=1)

        return run

    @cached_property
    def _weights(self) -> bert.Weights:
        return bert.Weights(self._files.weights)

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        network = self._converted(self._files.config) if self._files.config else self._files.weights
        # That fusion is slower than the two operators that it replaces.
        unwanted = {"SkipLayerNormFusion"}
        return onnxruntime.InferenceSession(
            network, options, ["CPUExecutionProvider"], disabled_optimizers=unwanted
        )

    def _converted(self, config: Path) -> Path:
        path = self.folder / f"{self.fingerprint}.onnx"
        if not path.exists():
            network = bert.network(self._weights, json.loads(config.read_bytes()))
            with NamedTemporaryFile(dir=self.folder, delete=False) as file:
                file.write(network)
            Path(file.name).replace(path)
        return path
