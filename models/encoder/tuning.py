"""Fine-tune a transformer on labelled texts. This needs the `encoder` extra."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer, logging

from models.arrays import Floats, Ints
from models.encoder.passages import Prompt
from models.errors import ModelError
from models.text import Text

PROMPT = Prompt()

# The share of the examples in each pass. Later passes go mostly to those that it got wrong.
_PASSES = (1.0, 0.4, 0.2)
_BATCH = 32
_RATE = 6e-5
_HEAD_RATE = 1e-3
_WARM_UP = 0.04  # of the steps
_FROZEN_SHARE = 0.25  # of the layers, from the bottom. They change least, and cost as much to train
_EASY = 0.06  # added to each example's error, so that easy ones are still drawn at times
_WITH_SECTIONS, _WITH_SUMMARY = 0.5, 0.45  # how often an example is shown with these
_SORTED_TOGETHER = 32  # batches
_SAVE_EVERY = 100  # steps
# Twice as fast on a processor that has the instructions, and far slower on one that doesn't.
_HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Network(torch.nn.Module):  # type: ignore[misc]
    """A linear layer on the mean of the base model's token vectors.

    Its scores are those of each question's classes in turn. `sizes` says how many each has.
    """

    def __init__(self, base: str, sizes: Sequence[int]) -> None:
        super().__init__()
        # The plain form of attention is quicker on short texts, and traces with no branches.
        self.body = AutoModel.from_pretrained(
            base, dtype=torch.float32, attn_implementation="eager"
        )
        self.head = torch.nn.Linear(self.body.config.hidden_size, sum(sizes))
        self.sizes = list(sizes)

    def forward(self, tokens: Any, mask: Any = None) -> Any:
        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16 and mask is not None):
            vectors = self.body(input_ids=tokens, attention_mask=mask).last_hidden_state.float()
        if mask is None:
            return self.head(vectors.mean(1))
        return self.head((vectors * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))


def load_base(base: str, sizes: Sequence[int]) -> tuple[Network, Tokenizer]:
    logging.disable_progress_bar()
    torch.manual_seed(0)
    try:
        tokenizer: Tokenizer = AutoTokenizer.from_pretrained(base).backend_tokenizer
        # Left in evaluation mode: so few passes don't overfit, and dropout is slow on a CPU.
        network = Network(base, sizes).eval()
        network(torch.tensor([tokenizer.encode("a trial").ids]))
    except (OSError, ValueError, AttributeError) as error:
        reason = str(error).partition("\n")[0]
        raise ModelError(f"Cannot use {base} as a text encoder: {reason}") from error
    tokenizer.no_padding()
    tokenizer.enable_truncation(PROMPT.tokens)
    return network, tokenizer


def fine_tune(
    network: Network,
    tokenizer: Tokenizer,
    texts: Sequence[Text],
    labels: Ints,
    checkpoint: Path,
    progress: Callable[[int, int], None],
) -> None:
    """Train the network, resuming from `checkpoint` if that is of this base and these examples.

    `labels` has a column for each question, with -1 where a text has no answer.
    """
    optimizer = _optimizer(network)
    parts = [network, optimizer]
    inputs = [network.body.name_or_path, [*map(PROMPT.passage, texts)], labels.tolist()]
    job = hashlib.sha256(msgspec.json.encode(inputs)).hexdigest()
    # Each example's error when it was last shown, and as it was when the current pass began.
    errors, drawn_by, done = torch.ones(len(texts)), torch.ones(len(texts)), 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        if saved["job"] == job:
            errors, drawn_by, done = saved["errors"], saved["drawn_by"], saved["done"]
            for part, state in zip(parts, saved["parts"], strict=True):
                part.load_state_dict(state)

    sizes = [int(np.ceil(share * len(texts))) for share in _PASSES]
    ends = np.cumsum([-(-size // _BATCH) for size in sizes]).tolist()
    for number, (size, first, end) in enumerate(zip(sizes, [0, *ends], ends, strict=False)):
        if done >= end:
            continue
        if done == first:
            drawn_by = errors.clone()
        batches = _draw(texts, drawn_by.numpy(), size, tokenizer, np.random.default_rng(number))
        for rows, tokens in batches[done - first :]:
            pace = min((done + 1) / (_WARM_UP * ends[-1]), 1 - done / ends[-1])
            errors[rows] = _step(network, optimizer, tokens, labels[rows], pace)
            done += 1
            if done % _SAVE_EVERY == 0 or done == ends[-1]:
                state = {"job": job, "errors": errors, "drawn_by": drawn_by}
                state |= {"done": done, "parts": [part.state_dict() for part in parts]}
                torch.save(state, checkpoint.with_suffix(".new"))
                checkpoint.with_suffix(".new").replace(checkpoint)
            progress(done, ends[-1])


def _optimizer(network: Network) -> Any:
    """An optimizer for the head and the upper layers. All below them is frozen."""
    body, depth = network.body, network.body.config.num_hidden_layers
    layers = next(m for m in body.modules() if type(m) is torch.nn.ModuleList and len(m) == depth)
    body.requires_grad_(False)
    upper = layers[int(_FROZEN_SHARE * depth) :].requires_grad_(True)
    groups = [
        {"params": upper.parameters(), "peak": _RATE},
        {"params": network.head.parameters(), "peak": _HEAD_RATE},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)


def _draw(
    texts: Sequence[Text],
    errors: Floats,
    size: int,
    tokenizer: Tokenizer,
    random: np.random.Generator,
) -> list[tuple[list[int], list[list[int]]]]:
    """One pass's batches, each of passages of like length: their rows, and their tokens."""
    weights = errors.astype(np.float64) + _EASY
    rows = random.permutation(random.choice(len(texts), size, False, weights / weights.sum()))
    passages = [
        PROMPT.passage(
            texts[row],
            sections=random.random() < _WITH_SECTIONS,
            summary=random.random() < _WITH_SUMMARY,
        )
        for row in rows
    ]
    tokens = [encoding.ids for encoding in tokenizer.encode_batch(passages)]
    lengths = np.array([len(each) for each in tokens])
    order = np.lexsort([lengths, np.arange(size) // (_SORTED_TOGETHER * _BATCH)])
    chosen = [order[at : at + _BATCH] for at in random.permutation(range(0, size, _BATCH))]
    return [(rows[batch].tolist(), [tokens[at] for at in batch]) for batch in chosen]


def _step(
    network: Network, optimizer: Any, tokens: list[list[int]], labels: Ints, pace: float
) -> Any:
    """Learn from one batch. Returns the chance that each example got some answer wrong."""
    pad = torch.nn.utils.rnn.pad_sequence
    padded = pad([torch.tensor(each) for each in tokens], batch_first=True, padding_value=-1)
    scores = network(padded.clamp(min=0), (padded >= 0).long()).split(network.sizes, 1)
    loss = torch.nn.CrossEntropyLoss(ignore_index=-1, reduction="none")
    losses = torch.stack([*map(loss, scores, torch.tensor(labels.T))]).sum(0)
    (losses.sum() / _BATCH).backward()
    torch.nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1.0)
    for group in optimizer.param_groups:
        group["lr"] = group["peak"] * pace
    optimizer.step()
    optimizer.zero_grad()
    return 1 - torch.exp(-losses.detach())
