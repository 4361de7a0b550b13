"""Run a fine-tuned encoder."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np

from models.encoder.passages import passage
from models.ensemble import Floats
from models.errors import DamagedModelError
from models.text import Text

GRAPH, TOKENIZER, NOTICE = FILES = ("encoder.onnx", "encoder-tokenizer.json", "encoder-notice.txt")
_THREADS = min(os.cpu_count() or 1, 8)


class Encoder:
    """Nothing is imported or loaded until the first text is scored."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = {name: files[name] for name in FILES}

    def score(self, text: Text) -> Floats:
        """Logits. Texts run singly: a batch is rounded on one scale, so its texts interact."""
        tokenizer, session = self._loaded
        tokens = np.array([tokenizer.encode(passage(text)).ids], np.int64)
        return np.asarray(session.run(None, {"tokens": tokens})[0][0])

    def score_all(self, texts: Sequence[Text]) -> list[Floats]:
        """The first loads the encoder in this thread, and the rest share the cores."""
        with ThreadPoolExecutor(_THREADS, "encoder") as threads:
            return [*map(self.score, texts[:1]), *threads.map(self.score, texts[1:])]

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # its own threads would spin when idle
        try:
            return (
                Tokenizer.from_str(self.files[TOKENIZER].decode()),
                onnxruntime.InferenceSession(self.files[GRAPH], options, ["CPUExecutionProvider"]),
            )
        except Exception as error:  # neither library has a base class for its errors
            raise DamagedModelError(
                f"The model's encoder can't be loaded, so use --fast or another model: {error}"
            ) from error
