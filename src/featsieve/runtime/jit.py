"""The one way in which kernels are compiled."""

import re
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic
from numpy.typing import DTypeLike, NDArray

from featsieve.runtime.interrupts import in_main_thread, interrupts_deferred

PACKAGE = Path(__file__).parents[1]
Function = TypeVar("Function", bound=Callable[..., Any])


class _InterruptBetweenPasses(event.Listener):
    """Ctrl-C elsewhere in the compiler can leave its locks held, or be dropped in a callback."""

    def __init__(self) -> None:
        self._depth, self._deferral = 0, ExitStack()

    def on_start(self, started: event.Event) -> None:
        if not in_main_thread():
            return
        is_pass = started.kind == "numba:run_pass"
        if is_pass or not self._depth:
            self._deferral.close()
            self._deferral.enter_context(interrupts_deferred())
        self._depth += not is_pass

    def on_end(self, ended: event.Event) -> None:
        if in_main_thread() and ended.kind == "numba:compiler_lock":
            self._depth = max(self._depth - 1, 0)
            if not self._depth:
                self._deferral.close()


_listener = _InterruptBetweenPasses()
event.register("numba:compiler_lock", _listener)
event.register("numba:run_pass", _listener)


@cache
def _imported_digest(path: Path) -> str:
    """Numba's cache sees only a kernel's own file change, so the rest goes in the kernel's name."""
    names = re.findall(r"^from featsieve\.([\w.]+) import", path.read_text(encoding="utf-8"), re.M)
    files = [PACKAGE.joinpath(*name.split(".")).with_suffix(".py") for name in names]
    content = b"".join(f.read_bytes() + _imported_digest(f).encode() for f in files if f.exists())
    return f"_{zlib.crc32(content + Path(__file__).read_bytes()):08x}"


def _compiler(cached: bool = True, **options: Any) -> Callable[[Function], Function]:
    def compile_lazily(function: Function) -> Function:
        if cached:
            function.__qualname__ += _imported_digest(Path(function.__code__.co_filename))
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        if cached:
            with suppress(RuntimeError):  # no writable folder: compile in each process instead
                dispatcher.enable_caching()
        return cast(Function, dispatcher)

    return compile_lazily


# Kernels are serial and release the GIL; `runtime.parallel` spreads them over threads.
kernel = _compiler()
# Lets sums be reordered, and so vectorised. Unlike full fastmath it keeps NaN and infinity.
_REORDERING = {"reassoc", "contract", "nsz", "arcp"}
vector_kernel = _compiler(fastmath=_REORDERING)
# A step of a hot loop, called only by kernels. It cannot allocate, and in return is inlined and
# does no reference counting, which threads that share an array would otherwise fight over.
_INNER = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
inner_kernel = _compiler(cached=False, **_INNER)
inner_vector_kernel = _compiler(cached=False, fastmath=_REORDERING, **_INNER)
# For arrays of indices that come from a file.
checked_kernel = _compiler(boundscheck=True)


# Widens any whole number in a kernel. `int` would keep a byte a byte, and mix signs into floats.
signed = cast(Callable[[Any], int], np.int64)


def instruction(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function that writes portable LLVM code callable from kernels."""
    return cast(Callable[..., Any], intrinsic(definition))


def frozen(array: Any, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """View `array` as read-only and C-ordered, so that one compiled signature serves all input."""
    view = np.ascontiguousarray(array, dtype=dtype).view()
    view.flags.writeable = False
    return view
