"""The one way in which kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import DTypeLike, NDArray

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiler(cached: bool = True, **options: Any) -> Callable[[Function], Function]:
    def compile_lazily(function: Function) -> Function:
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        if cached:
            with suppress(RuntimeError):  # no writable folder: compile in each process instead
                dispatcher.enable_caching()
        return cast(Function, dispatcher)

    return compile_lazily


# Kernels are serial and release the GIL; `runtime.parallel` spreads them over threads. Numba's
# cache does not see a change in another file, so a kernel calls only kernels in its own.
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


def instruction(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function that writes portable LLVM code callable from kernels."""
    return cast(Callable[..., Any], intrinsic(definition))


def frozen(array: Any, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """View `array` as read-only and C-ordered, so that one compiled signature serves all input."""
    view = np.ascontiguousarray(array, dtype=dtype).view()
    view.flags.writeable = False
    return view
