"""Run a fine-tuned encoder."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from models.encoder.passages import passage
from models.ensemble import Floats
from models.errors import DamagedModelError
from models.text import Text

GRAPH, TOKENIZER, NOTICE = FILES = ("encoder.onnx", "encoder-tokenizer.json", "encoder-notice.txt")


class Encoder:
    """Nothing is imported or loaded until the first text is scored."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = {name: files[name] for name in FILES}

    def score(self, text: Text) -> Floats:
        """Logits. Texts run singly: a batch is rounded on one scale, so its texts interact."""
        tokenizer, session = self._loaded
        tokens = np.array([tokenizer.encode(passage(text)).ids], np.int64)
        return np.asarray(session.run(None, {"tokens": tokens})[0][0])

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a worker is one core, and spare threads spin when idle
        try:
            return (
                Tokenizer.from_str(self.files[TOKENIZER].decode()),
                onnxruntime.InferenceSession(self.files[GRAPH], options, ["CPUExecutionProvider"]),
            )
        except Exception as error:  # neither library has a base class for its errors
            raise DamagedModelError(
                f"The model's encoder can't be loaded, so use --fast or another model: {error}"
            ) from error
