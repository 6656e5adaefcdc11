"""Say so when a GPU is asked for and a method has no use for it."""

from collections.abc import Collection
from typing import Any

from featsieve.errors import InputError, listed
from featsieve.models.boosting.trainer import require_gpu_build
from featsieve.runtime.device import wants_gpu

XGBOOST = "xgboost"  # a method, and the one model that can use a GPU


def check_gpu_use(selectors: Collection[Any], model: Any = None) -> list[str]:
    """Refuse a GPU that nothing would use. Otherwise give a note on the methods that will not."""
    if not wants_gpu():
        return []
    on_cpu = [selector._method_name for selector in selectors if not selector.traits.uses_gpu]
    if XGBOOST in (model, *(selector.traits.name for selector in selectors)):
        require_gpu_build()
    elif len(on_cpu) == len(selectors):
        raise InputError(
            f"There is no GPU path for {listed(on_cpu)}. Use a method that has one, as "
            "`featsieve methods` shows, or leave out --device."
        )
    note = f"There is no GPU path for {listed(on_cpu, 20)}, which selected on the CPU."
    return [note] if on_cpu else []
