"""Make Ctrl-C safe and certain. Cheap to import.

Python raises KeyboardInterrupt wherever the main thread happens to be. Inside a lock that is
written in Python, it leaves the lock held, and other threads wait for ever. Inside a finalizer or
a callback from C, it is printed and dropped, and the work goes on.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

_received: list[int] = []


def in_main_thread() -> bool:
    """Whether this is the one thread that handles signals."""
    return threading.current_thread() is threading.main_thread()


@contextmanager
def interrupts_deferred(*also: signal.Signals) -> Iterator[None]:
    """Hold Ctrl-C, and `also` these signals, back until the block has ended."""
    caught: list[int] = []
    try:
        with ExitStack() as restore:
            for number in (signal.SIGINT, *also) if in_main_thread() else ():
                # None stands for a handler from outside Python, which could not be put back.
                if (handler := signal.getsignal(number)) is not None:
                    restore.callback(signal.signal, number, handler)
                    signal.signal(number, lambda number, _: caught.append(number))
            yield
    finally:
        if caught:
            signal.raise_signal(caught[0])


@contextmanager
def interrupts_remembered() -> Iterator[None]:
    """After Ctrl-C the block ends in KeyboardInterrupt, even if that was dropped or replaced.

    A program's own handler is left alone.
    """
    if not in_main_thread() or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    try:
        signal.signal(signal.SIGINT, _remember)
        yield
        raise_if_interrupted()
    except Exception:
        raise_if_interrupted()
        raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        _received.clear()


def raise_if_interrupted() -> None:
    """Raise again a KeyboardInterrupt that failed to stop the work."""
    if _received and in_main_thread():
        raise KeyboardInterrupt


def _remember(number: int, _: FrameType | None) -> None:
    _received.append(number)
    raise KeyboardInterrupt
