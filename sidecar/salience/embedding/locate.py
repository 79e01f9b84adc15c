"""Finding a model's files: in a folder, in the Hugging Face cache, or on the hub."""

import logging
import os
from pathlib import Path

from salience.settings import DEFAULT_MODEL

# The quantised model takes half the time and a quarter of the memory, and ranks as well.
_MODEL_FILES = "onnx/model_quantized.onnx", "onnx/model.onnx"
_TOKENIZER_FILE = "tokenizer.json"
_PINNED_REVISIONS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}


def locate(name: str, *, may_download: bool) -> tuple[Path, Path]:
    """The tokenizer's file and the model's."""
    if (folder := Path(name)).is_absolute() or folder.is_dir():
        for model in _MODEL_FILES:
            if (folder / model).is_file() and (folder / _TOKENIZER_FILE).is_file():
                return folder / _TOKENIZER_FILE, folder / model
        raise FileNotFoundError(f"{folder} must hold {_TOKENIZER_FILE}, and {' or '.join(_MODEL_FILES)}")
    return _from_hub(name, may_download)


def _from_hub(name: str, may_download: bool) -> tuple[Path, Path]:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    # Its retries and hints would reach the host as warnings. A failure is raised all the same.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    revision = _PINNED_REVISIONS.get(name)

    def fetch(file: str) -> Path | None:
        # The cache first: offline, a download retries for half a minute. It also knows what is absent.
        if cached := try_to_load_from_cache(name, file, revision=revision):
            return Path(cached) if isinstance(cached, str) else None
        if not may_download:
            return None
        try:
            return Path(hf_hub_download(name, file, revision=revision))
        except errors.RemoteEntryNotFoundError:
            return None

    tokenizer, model = fetch(_TOKENIZER_FILE), next(filter(None, map(fetch, _MODEL_FILES)), None)
    if tokenizer and model:
        return tokenizer, model
    raise FileNotFoundError("it has no ONNX model or tokenizer" if may_download else "it is not downloaded yet")
