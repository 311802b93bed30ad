"""The arrays that kernels exchange."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Tinies = NDArray[np.int8]
Shorts = NDArray[np.int16]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Words = NDArray[np.uint64]

T = TypeVar("T", bound=np.generic)
_CACHE_LINE = 64


def aligned(array: NDArray[T]) -> NDArray[T]:
    """A copy that starts on a cache line. Vector loads that straddle two cost twice as much."""
    room = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    skip = -room.ctypes.data % _CACHE_LINE
    copy = room[skip : skip + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy
