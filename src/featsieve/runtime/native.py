"""Keep the linear algebra library's own threads out of the way."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For products that are small or already spread: idle BLAS threads spin and slow ours.

    Threads may share one setting. Only the one that lowers it restores it: another would take the
    lowered count for the user's own.
    """
    with ExitStack() as restore:
        with _lock:
            if threaded := [lib.filepath for lib in _blas().lib_controllers if lib.num_threads > 1]:
                restore.enter_context(_blas().select(filepath=threaded).limit(limits=1))
        yield
