"""Run a fine-tuned encoder."""

import gzip
import io
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from models.arrays import Floats
from models.encoder.passages import Prompt
from models.errors import DamagedModelError
from models.parallel import CORES
from models.text import Text

GRAPH, TOKENIZER, NOTICE = "encoder.onnx", "encoder-tokenizer.json", "encoder-notice.txt"
_MAX_GRAPH_BYTES = 2_000_000_000  # ONNX's own limit


class EncoderInfo(Struct, frozen=True, kw_only=True):
    base: str  # the model that was fine-tuned
    prompt: Prompt
    # The ONNX file, or the pieces of its gzip.
    graph: tuple[Annotated[str, Meta(pattern=r"\Aencoder\.onnx(\.gz\.\d+)?\Z")], ...]
    sha256: str = ""  # of the graph and the tokenizer

    @property
    def file_names(self) -> tuple[str, ...]:
        return (*self.graph, TOKENIZER, NOTICE)


class Encoder:
    """Scores texts with an ONNX graph, which is loaded when the first is scored."""

    def __init__(self, info: EncoderInfo, files: Mapping[str, bytes]) -> None:
        self.info = info
        self.source: Mapping[str, bytes] = {name: files[name] for name in info.file_names}

    @property
    def files(self) -> dict[str, bytes]:
        return {name: self.source[name] for name in self.info.file_names}

    def score(self, text: Text) -> Floats:
        """One text's logits. A batch would be rounded on one scale, so its texts would interact."""
        tokenizer, session = self._loaded
        tokens = np.array([tokenizer.encode(self.info.prompt.passage(text)).ids], np.int64)
        return np.asarray(session.run(None, {"tokens": tokens})[0][0])

    def score_all(self, texts: Sequence[Text]) -> Floats:
        """Score texts on all cores, after the first has loaded the encoder in this thread."""
        with ThreadPoolExecutor(CORES, "encoder") as threads:
            return np.array([*map(self.score, texts[:1]), *threads.map(self.score, texts[1:])])

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # its own threads would spin when idle
        try:
            tokenizer = Tokenizer.from_str(self.source[TOKENIZER].decode())
            tokenizer.enable_truncation(self.info.prompt.tokens)
            graph = b"".join(self.source[name] for name in self.info.graph)
            if self.info.graph != (GRAPH,):
                graph = gzip.GzipFile(fileobj=io.BytesIO(graph)).read(_MAX_GRAPH_BYTES)
            # That fusion is several times slower than the two steps that it joins.
            session = onnxruntime.InferenceSession(
                graph,
                options,
                ["CPUExecutionProvider"],
                disabled_optimizers=["SkipLayerNormFusion"],
            )
            session._model_bytes = None  # it would keep the whole graph, to reload on a GPU's error
            return tokenizer, session
        except Exception as error:  # neither library has a base class for its errors
            raise DamagedModelError(
                f"The model's encoder can't be loaded, so use --fast or another model: {error}"
            ) from error
