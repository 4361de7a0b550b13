"""Turn a fine-tuned network into the files that ship. This needs the `encoder` extra."""

import logging
import tempfile
import warnings
import zlib
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.numpy_helper import from_array, to_array
from onnxruntime.quantization import quantize_dynamic

from models.encoder.runtime import GRAPH
from models.encoder.tuning import Network

_PACKED_BYTES = 58_000_000  # about what a large network's weights are rounded to fit in
_PIECE_BYTES = 40_000_000  # hosts of Git repositories object to larger files
_LEAST_BITS, _MOST_BITS = 4.0, 7.0  # for each weight, once compressed
_LARGEST = 63  # larger weights overflow on processors without VNNI, and workers would disagree


def graph_files(network: Network) -> dict[str, bytes]:
    """A graph from one passage's tokens to its scores, as the pieces of a gzip file."""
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
        quantize_dynamic(full, small, per_channel=True)
        graph = _rounded(onnx.load(full), onnx.load(small)).SerializeToString()
    # Weights have no repeats to find, and looking for them makes the result larger.
    packer = zlib.compressobj(wbits=31, memLevel=9, strategy=zlib.Z_HUFFMAN_ONLY)
    packed = packer.compress(graph) + packer.flush()
    starts = enumerate(range(0, len(packed), _PIECE_BYTES), 1)
    return {f"{GRAPH}.gz.{number}": packed[at : at + _PIECE_BYTES] for number, at in starts}


def _rounded(full: onnx.ModelProto, small: onnx.ModelProto) -> onnx.ModelProto:
    """Round the quantized graph's weights again, to steps so coarse that they compress enough.

    Even steps and a compressor lose about half as much as a fixed width of the same size.
    """
    tensors = {each.name: each for each in small.graph.initializer}
    exact = {
        e.name: to_array(e) for e in full.graph.initializer if f"{e.name}_quantized" in tensors
    }
    bits = np.clip(8 * _PACKED_BYTES / sum(map(np.size, exact.values())), _LEAST_BITS, _MOST_BITS)
    # A normal distribution has this entropy at steps of this many deviations.
    step = np.sqrt(2 * np.pi * np.e) / 2**bits
    for name, weights in exact.items():
        parts = [tensors[f"{name}_{part}"] for part in ("quantized", "scale", "zero_point")]
        axis = 0 if to_array(parts[1]).size > 1 else None  # a table of vectors has one scale
        scale = np.maximum(step * weights.std(axis), np.abs(weights).max(axis) / _LARGEST) + 1e-12
        zero = np.full_like(scale, 0 if parts[0].data_type == onnx.TensorProto.INT8 else 128)
        for part, values in zip(parts, (np.rint(weights / scale) + zero, scale, zero), strict=True):
            old = to_array(part)
            part.CopyFrom(from_array(np.reshape(values, old.shape).astype(old.dtype), part.name))
    return small
