"""Say so when a GPU is asked for and a method has no use for it."""

from collections.abc import Iterable

from featsieve.errors import InputError, listed
from featsieve.methods.registry import METHODS, method_of
from featsieve.models.boosting.model import require_gpu_build
from featsieve.runtime.device import wants_gpu

GPU_METHODS = [name for name, method in METHODS.items() if method.uses_gpu]
XGBOOST = "xgboost"  # a method, and the one model that can use a GPU


def check_gpu_use(selectors: Iterable[object], model: str | None = None) -> list[str]:
    """Refuse a GPU that nothing would use. Otherwise give a note on the methods that will not."""
    if not wants_gpu():
        return []
    names = [m.name if (m := method_of(s)) else type(s).__name__ for s in selectors]
    on_cpu = [name for name in names if name not in GPU_METHODS]
    if XGBOOST in (*names, model):
        require_gpu_build()
    elif on_cpu == names:
        raise InputError(
            f"There is no GPU path for {listed(on_cpu)}. Use one of the methods "
            f"{listed(GPU_METHODS)}, or leave out --device (device=)."
        )
    note = f"There is no GPU path for {listed(on_cpu, 20)}, which selected on the CPU."
    return [note] if on_cpu else []
