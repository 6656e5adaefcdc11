"""Bring the content of an earlier selection.json up to date."""

from typing import get_args

from msgspec.structs import replace

from featsieve.data.reasons import Reason, ReasonCode
from featsieve.results.selection import Selection, stored_reasons

# How the reasons began that were saved without a code. Any other is a method's own.
_OPENINGS: dict[str, ReasonCode] = {
    "an identifier": "identifier",
    "a running counter": "identifier",
    "a date": "date",
    "the group column": "group_column",
    "the weight column": "weight_column",
    "the time column": "time_column",
    "kept to make up": "make_up_the_count",
    **{code.replace("_", " "): code for code in get_args(ReasonCode)},
}


def with_reason_codes(selection: Selection) -> Selection:
    if selection.inputs.reason_codes:
        return selection
    _, codes = stored_reasons({at: _coded(text) for at, text in selection.inputs.reasons.items()})
    return replace(selection, inputs=replace(selection.inputs, reason_codes=codes))


def _coded(text: str) -> Reason:
    otherwise: ReasonCode = "redundant" if "; replaced by " in text else "ruled_out"
    found = (code for opening, code in _OPENINGS.items() if text.startswith(opening))
    return Reason(next(found, otherwise), text)
