"""Set aside follow-up times. They are known only once the outcome is, so they give it away.

Only names and kinds of value count, never how well a column predicts.
"""

from __future__ import annotations

import re
import shlex
from typing import Any

import pandas as pd
from narwhals.stable.v2.dependencies import is_into_series

from featsieve.data.inference.identifier_names import words_of
from featsieve.data.kinds import NUMERIC
from featsieve.data.raw import RawTable, as_series
from featsieve.data.reasons import Reason
from featsieve.data.schema import Schema
from featsieve.errors import listed

# Names are matched with their words run together, in lower case.
_ENDPOINT = (
    "event|death|dead|died|deceased|mortality|vital|cens(?:or(?:ed|ing)?)?|surv(?:ival|ived)?"
    "|relapsed?|recur(?:rence)?|progression|failure|os|[dprem]fs|dmfs|[dc]ss|[dp]fi"
)
_UNIT = "times?|duration|days?|weeks?|months?|mos?|years?|yrs?"
_FOLLOWED = "lenfol|follow(?:up)?|fup?|obs(?:erved|ervation)?|lastcontact|tt[ep]"
_LINK = "to|until|last|overall|disease|free|specific|in|of"
_FLAG = re.compile(
    rf"(?:{_LINK}|is)*(?:(?:{_ENDPOINT}|(?:[a-z]|fu)?stat(?:us)?)(?:{_LINK}|ind|flag|observed)*)+"
)
_TIME_PART = f"(?:{_ENDPOINT}|{_FOLLOWED}|{_UNIT}|{_LINK})"
_TIME = re.compile(rf"[a-z]?time|(?=.*(?:{_ENDPOINT}|{_FOLLOWED}|time|duration)){_TIME_PART}+")
_QUICK = re.compile(
    r"time|dura|day|week|mo|y(ea)?r|surv|fol|fu|tt[ep]|^os|^[a-z]{1,2}f[si]$", re.IGNORECASE
)
OVERRIDE = "to use it, declare it numeric (--numeric)"


def set_aside_follow_up(raw: RawTable, schema: Schema, y: Any) -> None:
    """`y` is the frame of a survival target, any other target, or None."""
    is_survival = isinstance(y, pd.DataFrame) and y.shape[1] == 2
    if not raw.named or not (is_survival or _is_event_flag(y)):
        return
    taken = {*schema.stated, *schema.forced, *schema.set_aside}
    names = {at: str(name) for at, name in enumerate(raw.names.tolist()) if at not in taken}
    times = [
        at for at, name in names.items() if _names_time(name) and _holds_times(raw, schema, at)
    ]
    if not times:
        return
    flags = [at for at, name in names.items() if _FLAG.fullmatch(_joined(name)) and at not in times]
    # A second outcome has a time of its own. Without one, a "status" may be known from the start.
    flags = [
        at
        for at in flags
        if len(times) + is_survival > 1
        and _joined(names[at]) != "status"
        and raw.cells(at).nunique() == 2
    ]
    found = sorted(times + flags)
    why = f"part of the follow-up, and so not known beforehand; {OVERRIDE}"
    schema.set_aside |= dict.fromkeys(found, Reason("follow_up", why))
    schema.warnings.append(f"Set aside {listed([names[at] for at in found])}: {why}.")
    if not is_survival:
        own = shlex.quote(names[times[0]]) if len(times) == 1 else "COL"
        advice = (
            "The target looks like an event flag with a follow-up time. As classes, rows that left "
            f"early count as free of the event. For a survival analysis, use --duration {own}."
        )
        schema.notes.append(advice)
        schema.warnings.append(advice)


def _joined(name: str) -> str:
    return "".join(words_of(name))


def _is_event_flag(y: Any) -> bool:
    if not is_into_series(y) and getattr(y, "shape", ())[1:] != (1,):
        return False
    cells = as_series(y, "y")
    return bool(_FLAG.fullmatch(_joined(str(cells.name)))) and 2 <= cells.nunique() <= 3


def _names_time(name: str) -> bool:
    return bool(len(name) < 50 and _QUICK.search(name) and _TIME.fullmatch(_joined(name)))


def _holds_times(raw: RawTable, schema: Schema, at: int) -> bool:
    if schema.kinds[at] != NUMERIC:
        return False
    return not raw.profile.low[at] < 0 and raw.cells(at).nunique() > 3
