"""Find the missing codes and flags among a table's numbers, and word all guesses on values."""

import numpy as np
from msgspec.structs import replace

from featsieve.arrays import Floats
from featsieve.data.kinds import CATEGORICAL, NUMERIC
from featsieve.data.missing_codes import codes_by_column, codes_note, suspect_columns
from featsieve.data.numbers import numbers_among
from featsieve.data.raw import MISSING_CODES, RawTable
from featsieve.data.readings import AS_GIVEN, Reading
from featsieve.data.schema import Schema
from featsieve.data.table import dense_column
from featsieve.errors import listed


def guess_odd_values(raw: RawTable, schema: Schema) -> None:
    """Add to the `readings` of the columns that are not set aside."""
    profile, readings = raw.profile, schema.readings
    for position in schema.set_aside:
        readings.pop(position, None)

    def numbers(at: int) -> Floats:
        if at in raw.others:
            return readings[at].numbers(raw.others[at], raw.names[at])
        return dense_column(raw.numbers, at)

    suspects = [*suspect_columns(raw.numbers, profile.low, profile.high).tolist(), *readings]
    suspects = [at for at in suspects if schema.kinds[at] == NUMERIC and at not in schema.set_aside]
    found = codes_by_column(numbers, suspects, numbers_among(schema.not_missing))
    if emptied := raw.attrs.get(MISSING_CODES):
        found |= {at: tuple(emptied[name]) for at, name in enumerate(raw.names) if name in emptied}
    for at, codes in found.items():
        if schema.kinds[at] == NUMERIC and at not in schema.set_aside:
            readings[at] = replace(readings.get(at, AS_GIVEN), missing_codes=codes)
    for at in np.flatnonzero(
        (profile.low == 1) & (profile.high == 1) & (profile.n_missing > 0)
    ).tolist():
        if at not in schema.set_aside and schema.stated.get(at, CATEGORICAL) == CATEGORICAL:
            schema.kinds[at], readings[at] = CATEGORICAL, Reading(tick="1")


def missing_notes(schema: Schema) -> list[str]:
    """A note on the values that were taken for missing."""
    notes = []
    for kind in (NUMERIC, CATEGORICAL):
        own = {at: r for at, r in sorted(schema.readings.items()) if schema.kinds[at] == kind}
        if coded := [at for at in own if own[at].missing_codes]:
            codes = sorted({code for at in coded for code in own[at].missing_codes})
            notes.append(codes_note(codes, schema.names[coded].tolist()))
        if worded := [at for at in own if own[at].missing_words]:
            words = list(
                dict.fromkeys(word[:40] for at in worded for word in own[at].missing_words)
            )
            override = "categorical=" if kind == NUMERIC else "not_missing="
            notes.append(
                f"Read {listed(words, 3)} in {listed(schema.names[worded].tolist())} as missing; "
                f"{override} overrides that."
            )
    return notes


def reading_notes(raw: RawTable, schema: Schema) -> list[str]:
    """A note on each other way in which cells were not taken as they stand."""
    readings = sorted(schema.readings.items())
    flags = [raw.names[at] for at, reading in readings if reading.tick]
    spelled = [
        raw.names[at] for at, _ in readings if at in raw.others and schema.kinds[at] == NUMERIC
    ]
    notes = {
        "Took {} for a flag, in which a blank means no. To override, fill the blanks.": flags,
        "Read the text in {} as numbers. To override, declare it categorical.": spelled,
    }
    return [note.format(listed(names)) for note, names in notes.items() if names]
