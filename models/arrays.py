"""Short names for the types of NumPy's arrays."""

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
SignedBytes = NDArray[np.int8]
Bytes = NDArray[np.uint8]
Ints32 = NDArray[np.int32]
Ints = NDArray[np.int64]
Hashes = NDArray[np.uint64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
