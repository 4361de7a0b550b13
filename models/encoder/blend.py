"""When the encoder is asked, and how its answer to one question is weighed."""

import msgspec
import numpy as np

from models.arrays import Floats


class Blend(msgspec.Struct, frozen=True, kw_only=True):
    first_score: int = 0  # where this question's scores begin among the encoder's
    threshold: float  # it is asked when the hashed model's best probability is below this
    hashed_weight: float
    encoder_weight: float
    bias: tuple[float, ...]
    held_out_accuracy: dict[str, float]

    @property
    def columns(self) -> slice:
        return slice(self.first_score, self.first_score + len(self.bias))

    def of(self, hashed: Floats, encoder: Floats) -> Floats:
        """Calibrated logits."""
        mixed = self.hashed_weight * hashed + self.encoder_weight * encoder
        return mixed + np.array(self.bias, np.float32)
