"""The table that `select` and `apply` write."""

import numpy as np
import pandas as pd

from featsieve.io.source import Source
from featsieve.results.saved import Saved


def reduced_frame(saved: Saved, source: Source, identifiers: list[str]) -> pd.DataFrame:
    """Identifiers, the outputs best first, then the target: as far as the file has them.

    Kept columns hold their values as they were given.
    """
    selection = saved.selection
    names = [str(name) for name in selection.output_names]
    is_copy = selection.passed_through >= 0
    after = saved.origin.outcome if saved.origin else []
    before = [name for name in identifiers if name not in after]
    available = set(source.raw.names) - set(names)
    before, after = ([name for name in side if name in available] for side in (before, after))
    frame = source.original([*before, *np.array(names, object)[is_copy], *after])
    if not is_copy.all():
        computed = selection.computed(source.frame)
        values = pd.DataFrame(computed.dense(), frame.index, computed.names)
        # Ten digits hide the last bits, which vary with how many rows a product takes at once.
        values = values.round(10).astype(dict.fromkeys(computed.names[computed.kinds > 0], int))
        frame = pd.concat([frame, values], axis=1)
    return frame[[*before, *names, *after]]
