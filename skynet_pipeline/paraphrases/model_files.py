"""Finding the files of a model, in a folder or on Hugging Face."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skynet_pipeline.errors import DataError
from skynet_pipeline.spec.locations import is_hub_name

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

# The first that a model has is used. A quantised one is a quarter of the size, and twice as fast.
_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_CONTENTS = f"{_TOKENIZER}, and model.onnx or onnx/model.onnx"


@dataclass(frozen=True)
class ModelFiles:
    network: Path
    tokenizer: Path

    def digest(self) -> bytes:
        digest = hashlib.sha256()
        for path in (self.network, self.tokenizer):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.digest()


def find_model(model: str, progress: Callable[[str], None]) -> ModelFiles:
    if not is_hub_name(model):
        return _in_folder(Path(model))
    tokenizer = _from_hub(model, (_TOKENIZER,), progress)
    return ModelFiles(_from_hub(model, _NETWORKS, progress), tokenizer)


def digest_of_folder(model: str | None) -> str | None:
    """None for a model on Hugging Face, whose files stay as they were first downloaded."""
    if model is None or is_hub_name(model):
        return None
    return _in_folder(Path(model)).digest().hex()


def _in_folder(folder: Path) -> ModelFiles:
    if not folder.is_dir():
        raise DataError(
            f"`paraphrase_model` is {folder}, which is not a folder. Name a folder that holds "
            f"{_CONTENTS}, or a model on Hugging Face with its owner, as in {DEFAULT_MODEL}."
        )
    network = next((folder / name for name in _NETWORKS if (folder / name).is_file()), None)
    if network is None or not (folder / _TOKENIZER).is_file():
        raise DataError(
            f"`paraphrase_model` is {folder}, which has no "
            f"{_TOKENIZER if network else 'model.onnx'}. Put the model's {_CONTENTS} in it."
        )
    return ModelFiles(network, folder / _TOKENIZER)


def _from_hub(model: str, names: tuple[str, ...], progress: Callable[[str], None]) -> Path:
    """The first of these files that the model has. One that is in the cache needs no network."""
    from huggingface_hub import hf_hub_download

    for name in names:
        with suppress(OSError, ValueError):
            return Path(hf_hub_download(model, name, local_files_only=True))
    progress(f"downloading {model}")
    failures: list[BaseException] = []
    for name in names:
        try:
            return Path(hf_hub_download(model, name))
        except Exception as error:  # The client lets its HTTP library's own errors through.
            failures.append(error.__cause__ or error)
    cause = (str(failures[0]).strip() or type(failures[0]).__name__).splitlines()[0].rstrip(".")
    wanted = _TOKENIZER if _TOKENIZER in names else "an ONNX file"
    raise DataError(
        f"{model} is not a folder, and {wanted} of a model of that name could not be downloaded "
        f"from Hugging Face: {cause}. Check the connection, and that `paraphrase_model` names a "
        f"model with an ONNX file, as {DEFAULT_MODEL} is. Without a connection, set it to a "
        f"folder that holds {_CONTENTS}."
    )
