"""The second opinion: a small fine-tuned transformer, asked when the hashed model is unsure."""

import os

# ONNX Runtime reports its use to Microsoft unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
