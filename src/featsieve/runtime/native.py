"""Keep the linear algebra library's own threads out of the way."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_native_pools = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[Any]:
    """For products that are small or already spread: idle BLAS threads spin and slow ours."""
    limit: AbstractContextManager[Any] = _native_pools().limit(limits=1, user_api="blas")
    return limit
