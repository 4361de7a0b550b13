"""Turn a fine-tuned network into the files that ship. This needs the `encoder` extra."""

import logging
import tempfile
import warnings
from pathlib import Path

import torch
from onnxruntime.quantization import quantize_dynamic

from models.encoder.tuning import Classifier


def as_onnx(network: Classifier) -> bytes:
    """A graph from one passage's tokens to its scores, with a byte for each weight."""
    # The plain form of attention traces to a few products, with no branches on the length.
    network.body.set_attn_implementation("eager")
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        full, small = Path(folder, "full.onnx"), Path(folder, "small.onnx")
        torch.onnx.export(
            network,
            (torch.ones((1, 8), dtype=torch.long),),
            full,
            input_names=["tokens"],
            output_names=["scores"],
            dynamic_axes={"tokens": {1: "length"}},
            opset_version=17,
            dynamo=False,
        )
        # It logs advice that is meant for programmers.
        logging.getLogger().addFilter(lambda record: "pre-processing" not in str(record.msg))
        # Seven-bit weights: eight overflow on processors without VNNI, and workers would disagree.
        quantize_dynamic(full, small, per_channel=True, reduce_range=True)
        return small.read_bytes()
