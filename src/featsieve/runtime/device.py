"""Choose between the CPU and a GPU. JAX is imported only when it is needed."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

import numpy as np

from featsieve.errors import InputError, listed
from featsieve.runtime.memory import memory_limit

DEVICES = ("cpu", "gpu")
# JAX's name for what "gpu" means. Tests put its CPU back end here.
GPU_PLATFORM = "gpu"
# One array may take this share of the card. The rest is for its companions and temporaries.
ARRAY_SHARE = 1 / 8

_device: ContextVar[str] = ContextVar("device", default="cpu")
_import_lock = threading.Lock()
_card_lock = threading.Lock()


@contextmanager
def on_device(device: str | None) -> Iterator[None]:
    """Have the block use "cpu" or "gpu". None keeps the device in force."""
    if device is not None and device not in DEVICES:
        raise InputError(f"There is no device {device!r}. Use one of {listed(DEVICES)}.")
    if device == "gpu":
        _card()
    token = _device.set(device or _device.get())
    try:
        yield
    finally:
        _device.reset(token)


def wants_gpu() -> bool:
    return _device.get() == "gpu"


def array_bytes() -> int:
    """The size of the largest array to put on the GPU."""
    return int((_card().memory_stats() or {}).get("bytes_limit", memory_limit()) * ARRAY_SHARE)


@contextmanager
def jax_placed() -> Iterator[None]:
    """Run this thread's JAX code on the device in force, in full float32.

    Threads take turns on a GPU, so that each can count on all of its memory.
    """
    jax = import_jax()
    device, turn = (_card(), _card_lock) if wants_gpu() else (jax.devices("cpu")[0], nullcontext())
    with turn, jax.default_device(device), jax.default_matmul_precision("highest"):
        yield


def import_jax() -> Any:
    """JAX is slow to import, and draws from NumPy's global random state on the way."""
    with _import_lock:
        if "jax" not in sys.modules:
            # Otherwise JAX would take three quarters of the card, and leave XGBoost none.
            os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
            state = np.random.get_state()  # noqa: NPY002
            import jax  # noqa: F401

            np.random.set_state(state)  # noqa: NPY002
        return sys.modules["jax"]


def _card() -> Any:
    try:
        return import_jax().devices(GPU_PLATFORM)[0]
    except RuntimeError:
        raise InputError(
            "A GPU was asked for, but JAX finds none. On a machine with an NVIDIA card, install "
            "the extra with `pip install 'featsieve[gpu]'`. Otherwise use --device cpu."
        ) from None
