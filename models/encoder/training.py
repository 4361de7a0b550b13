"""Give a hashed model an encoder: fine-tune it, then blend the two on examples that neither saw."""

from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from models.arrays import Floats, Ints
from models.encoder.blend import Blend
from models.encoder.runtime import GRAPH, NOTICE, TOKENIZER, Encoder, EncoderInfo
from models.ensemble import softmax
from models.errors import DataError, ModelError
from models.questions import NOUNS, Question
from models.text import Example
from models.training.blend import fit_blend
from models.training.holdout import Task

MIN_EXAMPLES = 1_000
# The encoder is asked when the hashed model is less sure than this. Asking more gains nothing.
_SURE: dict[Question, float] = {"label": 0.9, "topic": 0.8, "risk": 0.95}
_MOST_HELD = 0.2  # of the examples


class Tuning(NamedTuple):
    base: str  # a name on the Hugging Face hub, or a folder
    checkpoint: Path


def held_out(tasks: Mapping[Question, Task], examples: int) -> Ints:
    """The examples that the encoder doesn't learn from, which hashed models are scored on too."""
    held = np.unique(np.concatenate([task.folds[0] for task in tasks.values()]))
    held = np.random.default_rng(0).permutation(held[held < examples])
    return held[: int(_MOST_HELD * examples)]


def fit_encoder(
    tuning: Tuning,
    examples: Sequence[Example],
    tasks: Mapping[Question, Task],
    progress: Callable[[int, int], None],
) -> Encoder:
    """Fine-tune one encoder for all the questions. Its scores are in the order of `tasks`."""
    _check(len(examples), tasks)
    from models.encoder.export import graph_files
    from models.encoder.tuning import PROMPT, fine_tune, load_base

    used = np.setdiff1d(np.arange(len(examples)), held_out(tasks, len(examples)))
    labels = np.stack([task.labels[used] for task in tasks.values()], axis=1)
    network, tokenizer = load_base(tuning.base, [len(task.classes) for task in tasks.values()])
    texts = [examples[at] for at in used]
    fine_tune(network, tokenizer, texts, labels, tuning.checkpoint, progress)

    name = Path(tuning.base).resolve().name if Path(tuning.base).is_dir() else tuning.base
    notice = f"{GRAPH} is {name}, fine-tuned and quantized. That model's licence applies to it.\n"
    graph = graph_files(network)
    files = graph | {TOKENIZER: tokenizer.to_str().encode(), NOTICE: notice.encode()}
    return Encoder(EncoderInfo(base=name, prompt=PROMPT, graph=tuple(graph)), files)


def _check(examples: int, tasks: Mapping[Question, Task]) -> None:
    if examples < MIN_EXAMPLES:
        raise DataError(
            f"Fine-tuning an encoder needs {MIN_EXAMPLES:,} different rows, "
            f"and there are {examples:,}"
        )
    for question, task in tasks.items():
        own = task.labels[:examples]
        if absent := [name for label, name in enumerate(task.classes) if label not in own]:
            raise DataError(
                f"Fine-tuning an encoder needs rows of every {NOUNS[question]}: "
                f"{absent[0]!r} has none"
            )
    if not all(map(find_spec, ("onnx", "torch", "transformers"))):
        raise ModelError(
            "Fine-tuning an encoder needs PyTorch: in bankwire's folder, "
            "run .venv/bin/pip install -e '.[encoder]'"
        )


def choose_blend(
    question: Question, first_score: int, hashed: Floats, opinions: Floats, labels: Ints
) -> Blend:
    """Weigh one question's hashed scores against the encoder's, which begin at `first_score`."""
    weights, bias = fit_blend(np.stack([hashed, opinions]), labels)
    sureness = softmax(hashed).max(axis=1)
    blend = Blend(
        first_score=first_score,
        threshold=_SURE[question],
        hashed_weight=round(float(weights[0]), 4),
        encoder_weight=round(float(weights[1]), 4),
        bias=tuple(round(each, 4) for each in bias.tolist()),
        held_out_accuracy={},
    )
    both = np.where(sureness[:, None] < blend.threshold, blend.of(hashed, opinions), hashed)
    accuracy = {
        name: round(float(np.mean(scores.argmax(axis=1) == labels)), 4)
        for name, scores in {"hashed": hashed, "encoder": opinions, "both": both}.items()
    }
    return replace(blend, held_out_accuracy=accuracy)
