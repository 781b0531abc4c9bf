"""Finding an embedding model's files, in a folder or on the Hugging Face hub."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kgportal.errors import PortalError

_ONNX = "onnx/model.onnx"
_SAFETENSORS = "model.safetensors"
_TOKENIZER = "tokenizer.json"
# XLM-R's tokenizer takes 65 MB when it is read from this file, and 370 MB from the other.
_SENTENCEPIECE = "sentencepiece.bpe.model"
# The hub may also have these in ONNX form, which would be held in memory whole.
_READ_AS_SAFETENSORS = {
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": _SENTENCEPIECE,
    "sentence-transformers/all-MiniLM-L6-v2": _TOKENIZER,
}


class ModelError(PortalError):
    """The embedding model cannot be used."""


class NotDownloadedError(ModelError):
    pass


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path
    config: Path | None = None
    """Describes the network, if the weights are safetensors."""


def find_model(model: str, *, download: bool) -> ModelFiles:
    """A model in ONNX form, or else as safetensors. The hub is asked only for what is not yet here."""
    known = _READ_AS_SAFETENSORS.get(model)
    layouts: list[tuple[str, ...]] = [] if known else [(_ONNX, _TOKENIZER)]
    layouts += [
        (_SAFETENSORS, each, "config.json") for each in ([known] if known else [_SENTENCEPIECE, _TOKENIZER])
    ]
    errors = []
    for online in (False, True) if download else (False,):
        for names in layouts:
            try:
                return ModelFiles(*(_find(model, name, online) for name in names))
            except ModelError as error:
                errors.append(error)
    raise errors[-len(layouts)]


def _find(model: str, name: str, download: bool) -> Path:
    folder = Path(model).expanduser()
    if folder.is_dir() or folder.is_absolute() or model.startswith("."):
        for path in (folder / name, folder / Path(name).name):
            if path.is_file():
                return path
        raise ModelError(f"The embedding model's folder {folder} has no {name}.")

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if not download:
        # `hf_hub_download` may use the network even when it is told to look only here.
        with suppress(ValueError):
            if isinstance(cached := try_to_load_from_cache(model, name), str):
                return Path(cached)
        raise NotDownloadedError(f"The embedding model '{model}' has not been downloaded yet.")
    try:
        return Path(hf_hub_download(model, name))
    except Exception as error:  # The hub's client lets those of its HTTP library through, and its own vary.
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise ModelError(
            f"The embedding model '{model}' is not a folder, and the hub did not give its {name}: {cause}"
        ) from error
