"""Put arrays and parameters into JSON, and get arrays back exactly."""

import math
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from featsieve.runtime.memory import require_memory

Json: TypeAlias = dict[str, Any]


def plain(value: Any) -> Any:
    """`value` as strict JSON: NaN and infinity become None, and an unknown object its text."""
    if isinstance(value, float | np.floating):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | set):
        return [plain(item) for item in value]
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def pack(value: Any) -> Any:
    """An array of numbers as compressed little-endian bytes; anything else as `plain` has it."""
    if not isinstance(value, np.ndarray):
        return plain(value)
    if value.dtype.kind not in "fiub":
        return [str(item) if isinstance(item, tuple) else plain(item) for item in value]
    dtype = value.dtype.newbyteorder("<")
    packed = b64encode(zlib.compress(value.astype(dtype).tobytes(), 1)).decode()
    return {"dtype": dtype.str, "shape": value.shape, "zlib_base64": packed}


def unpack(_: type, value: Any) -> np.ndarray:
    """The inverse of `pack` for arrays. Raises ValueError on anything else."""
    if isinstance(value, list):
        return np.fromiter(value, object, len(value))
    try:
        dtype, shape = np.dtype(value["dtype"]), value["shape"]
        n_bytes = math.prod(shape) * dtype.itemsize
        require_memory(n_bytes, "An array", "Load it on a larger machine.")
        content = zlib.decompressobj().decompress(b64decode(value["zlib_base64"]), n_bytes + 1)
        return np.frombuffer(content, dtype).reshape(shape).astype(dtype.newbyteorder("="))
    except (KeyError, zlib.error) as error:
        raise ValueError(f"an array cannot be unpacked ({error})") from None
