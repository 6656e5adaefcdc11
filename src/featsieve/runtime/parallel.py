"""Spread independent tasks over one shared pool of threads.

The caller works through its own tasks and idle pool threads join in, so calls can nest (folds,
then kernels inside each fold) without deadlock and without more than `n_jobs` busy threads.
"""

import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache, partial
from numbers import Integral
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from featsieve.errors import InputError
from featsieve.runtime.progress import steps

Result = TypeVar("Result")

# Long ranges delay Ctrl-C and progress; short ones cost more to hand over than to run.
LONGEST_RANGE_SECONDS = 0.1
SHORTEST_RANGE_SECONDS = 0.0004
RANGES_WANTED = 16

_thread_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)
_stop_signals: ContextVar[tuple[threading.Event, ...]] = ContextVar("stop_signals", default=())
_cores = cache(cpu_count)
_native_pools = cache(ThreadpoolController)


@cache
def _pool(n_threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(n_threads - 1, thread_name_prefix="featsieve")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def thread_count() -> int:
    """How many threads the current work may use."""
    return _thread_limit.get() or int(_cores())


def library_threads() -> int:
    """How many threads to give a library with a pool of its own, such as XGBoost."""
    return 1 if _stop_signals.get() else thread_count()


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Limit the block to `n_jobs` threads. None keeps the limit in force; -1 means all cores."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs is {n_jobs!r}. Give a number of threads, or -1 for all cores.")
    if n_jobs is None or _stop_signals.get():
        yield
        return
    token = _thread_limit.set(int(n_jobs) if n_jobs > 0 else max(1, _cores() + 1 + n_jobs))
    try:
        yield
    finally:
        _thread_limit.reset(token)


def map_tasks(
    function: Callable[..., Result], tasks: Iterable[Any], *shared: Any, label: str | None = None
) -> list[Result]:
    """Return `function(*shared, task)` for each task, in order.

    `function` returns its result and leaves `shared` as it is, so it can run anywhere.
    """
    todo = list(tasks)
    with steps(label, len(todo)) as advance:
        if len(todo) == 1:
            _raise_if_stopped()
            return [function(*shared, todo[0])]
        return _run_on_threads(partial(function, *shared), todo, advance)


def map_ranges(
    function: Callable[..., Result],
    n_items: int,
    *shared: Any,
    seconds_per_item: float,
    multiple: int = 1,
    label: str | None = None,
) -> list[Result]:
    """Return `function(*shared, start, stop)` for consecutive ranges that cover `n_items`.

    The ranges depend on the estimated work alone, never on the number of threads, so sums over
    them are the same on any machine. Each starts at a multiple of `multiple`.
    """
    total = n_items * seconds_per_item
    seconds = min(max(total / RANGES_WANTED, SHORTEST_RANGE_SECONDS), LONGEST_RANGE_SECONDS)
    size = multiple * math.ceil(max(n_items, 1) / max(round(total / seconds), 1) / multiple)
    ranges = [(start, min(start + size, n_items)) for start in range(0, n_items, size)]
    return map_tasks(_call_on_range, ranges, function, *shared, label=label)


def _call_on_range(function: Callable[..., Result], *arguments: Any) -> Result:
    *shared, (start, stop) = arguments
    return function(*shared, start, stop)


def _raise_if_stopped() -> None:
    if any(signal.is_set() for signal in _stop_signals.get()):
        raise CancelledError


def _run_on_threads(
    run: Callable[[Any], Result], tasks: list[Any], advance: Callable[[], None]
) -> list[Result]:
    results: dict[int, Result] = {}
    failures: list[BaseException] = []
    unclaimed = iter(range(len(tasks)))
    enclosing, stop, n_threads = _stop_signals.get(), threading.Event(), thread_count()

    def work() -> None:
        _stop_signals.set((*enclosing, stop))
        try:
            for index in unclaimed:
                _raise_if_stopped()
                results[index] = run(tasks[index])
                advance()
        except BaseException as failure:
            failures.append(failure)
            stop.set()

    with nullcontext() if enclosing else _native_pools().limit(limits=1, user_api="blas"):
        helpers = [
            _pool(n_threads).submit(copy_context().run, work)
            for _ in range(min(n_threads, len(tasks)) - 1)
        ]
        try:
            copy_context().run(work)
            wait([helper for helper in helpers if not helper.cancel()])
        finally:
            stop.set()
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(tasks))]
