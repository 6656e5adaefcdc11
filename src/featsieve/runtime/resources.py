"""Where work runs: the threads, cluster and device that a caller asked for."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

from featsieve.errors import InputError
from featsieve.runtime.device import on_device, wants_gpu
from featsieve.runtime.parallel import Backend, has_backend, in_task, sent_to, threads


@contextmanager
def resources(n_jobs: int | None, client: Any = None, device: str | None = None) -> Iterator[None]:
    """Run the block with these. None keeps what is in force, and so does a task of a larger job."""
    with threads(n_jobs), on_device(device), ExitStack() as stack:
        if wants_gpu() and (client is not None or has_backend()):
            raise InputError(
                "A GPU and a Dask cluster cannot be used together. Leave out --device "
                "or --scheduler."
            )
        if client is not None and not in_task():
            stack.enter_context(sent_to(stack.enter_context(_connected(client))))
        yield


def address_of(client: Any) -> Any:
    """What stands for a client in a file or in another process. Anything else is left as it is."""
    scheduler = getattr(client, "scheduler", client)
    return getattr(scheduler, "address", scheduler)


def _connected(client: Any) -> AbstractContextManager[Backend]:
    if find_spec("distributed") is None:
        raise InputError("A cluster needs Dask. Install it with `pip install 'featsieve[dask]'`.")
    from featsieve.runtime.cluster import connected

    return connected(client)
