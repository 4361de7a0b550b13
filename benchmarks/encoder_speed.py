"""The default mode on one core, beside a base-sized encoder in PyTorch that reads every item.

    python -m benchmarks.encoder_speed TEXTS --model DIR [--peer NAME]

Use a model that never saw TEXTS, or it will ask for too few second opinions. This needs the
`encoder` extra. The peer reads the same 48 tokens, in batches of like length. Its weights are not
fine-tuned, as that makes no difference to its speed.
"""

import argparse
from functools import partial
from pathlib import Path

import torch

from benchmarks.classifiers import shuffled
from benchmarks.scoring_speed import measure
from models.data.examples import as_item
from models.data.rows import read_rows
from models.encoder.tuning import PROMPT, load_base
from models.model import Model

BATCH = 32


def in_pytorch(network, tokenizer, texts):
    encoded = tokenizer.encode_batch([PROMPT.passage(text) for text in texts])
    tokens = sorted((torch.tensor(each.ids) for each in encoded), key=len)
    with torch.inference_mode():
        for at in range(0, len(tokens), BATCH):
            padded = torch.nn.utils.rnn.pad_sequence(tokens[at : at + BATCH], True, -1)
            vectors = network.body(padded.clamp(min=0), (padded >= 0).long()).last_hidden_state
            network.head(vectors.mean(1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--peer", default="sentence-transformers/all-mpnet-base-v2")
    options = parser.parse_args()
    torch.set_num_threads(1)
    model = Model.load(options.model)
    methods = {"default": model.classify}
    for name, precision in (("PyTorch", torch.float32), ("PyTorch, bf16", torch.bfloat16)):
        network, tokenizer = load_base(options.peer, list(map(len, model.choices.values())))
        methods[name] = partial(in_pytorch, network.to(precision), tokenizer)
    items = shuffled([as_item(row) for row in read_rows(options.texts)])
    for run in methods.values():
        run(items[-50:])  # compile and load before the clock starts
    for size in (100, 1_000):
        measure("items", items[:size], methods)
