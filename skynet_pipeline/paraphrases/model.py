"""A sentence-embedding model in ONNX, run on the CPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from importlib import import_module

import numpy as np

from skynet_pipeline.errors import DataError
from skynet_pipeline.paraphrases.model_files import DEFAULT_MODEL, find_model
from skynet_pipeline.store.vectors import Vector

_EXTRA = ("onnxruntime", "tokenizers", "huggingface_hub")
_MOST_TOKENS = 256
# Change this with the way that a vector is made, so that the saved ones are not used.
_METHOD = f"mean of {_MOST_TOKENS} tokens".encode()


class Model:
    def __init__(self, name: str, progress: Callable[[str], None]) -> None:
        _require_extra()
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self._name = name
        files = find_model(name, progress)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # The threads go to separate texts, which is faster than sharing one short text.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # Its errors are raised too, so they need no printing.
        with self._explaining_errors():
            self._digest = _METHOD + files.digest()
            tokenizer = Tokenizer.from_file(files.tokenizer)
            tokenizer.padding = None
            tokenizer.truncation = Truncation(_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                str(files.network), options, providers=["CPUExecutionProvider"]
            )
        self._inputs = {each.name for each in self._session.get_inputs()}
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def digest(self, text: str) -> bytes:
        """Of all that the text's vector depends on."""
        return sha256(self._digest + text.encode()).digest()

    def embed(self, text: str) -> Vector:
        """A vector of length 1. It takes one text, as a quantised model's varies with its batch."""
        with self._explaining_errors():
            ids = np.array([self._tokenizer.encode(text).ids], np.int64)
            known = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            feed = {name: value for name, value in known.items() if name in self._inputs}
            output = self._session.run([self._output], feed)[0]
        mean = output.reshape(-1, output.shape[-1]).mean(axis=0, dtype=np.float32)
        vector: Vector = (mean / (np.linalg.norm(mean) or 1)).astype(np.float16)
        return vector

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The errors of onnxruntime have no base class of their own.
            cause = " ".join(str(error).split()).rstrip(".")
            raise DataError(
                f"the model {self._name} cannot be run: {cause}. If a file of it is damaged, "
                "delete it and download it again. Otherwise set `paraphrase_model` to a "
                f"sentence-embedding model in one ONNX file, such as {DEFAULT_MODEL}."
            ) from error


def _require_extra() -> None:
    try:
        for name in _EXTRA:
            import_module(name)
        # An older tokenizers, installed for something else, lacks this.
        from tokenizers import Truncation  # noqa: F401
    except ImportError as error:
        raise DataError(
            f"`paraphrases` needs an extra that is not installed ({error}). In your clone of "
            'skynet-pipeline, run `pip install ".[paraphrases]"`, or turn `paraphrases` off.'
        ) from None
