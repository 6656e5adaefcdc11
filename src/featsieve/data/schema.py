"""What was decided about each input column. `infer_schema` decides it, and all else reads it."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

from featsieve.arrays import Objects
from featsieve.data.readings import AS_GIVEN, Reading
from featsieve.data.reasons import Reason, ReasonCode
from featsieve.errors import listed

ROLES: dict[str, ReasonCode] = {
    "group": "group_column",
    "weight": "weight_column",
    "time": "time_column",
}


@dataclass
class Schema:
    """Columns go by their position in the input.

    Attributes:
        stated: The kinds that the user declared.
        forced: The columns that are always kept.
        covariates: Those of them that the others are adjusted for.
        roles: The column that gives the rows their "group", "weight" or "time".
        set_aside: Why a column is no candidate.
        counters: The identifiers that count up.
        subject_identifiers: Identifiers by name or declaration, the likeliest subject first.
        repeating_identifiers: Those of them in which a value repeats.
        readings: How to read the columns whose cells are not taken as they stand.
        levels, offsets: Of categories and of very large integers. `encode` learns them.
        warnings: The notes on what was left out on a guess.
    """

    names: Objects
    kinds: Objects
    stated: dict[int, str] = field(default_factory=dict)
    forced: list[int] = field(default_factory=list)
    covariates: list[int] = field(default_factory=list)
    roles: dict[str, int] = field(default_factory=dict)
    set_aside: dict[int, Reason] = field(default_factory=dict)
    counters: set[int] = field(default_factory=set)
    subject_identifiers: list[int] = field(default_factory=list)
    repeating_identifiers: list[int] = field(default_factory=list)
    not_missing: list[str] = field(default_factory=list)
    max_missing: float | None = None
    readings: dict[int, Reading] = field(default_factory=dict)
    levels: dict[int, tuple[str, ...]] = field(default_factory=dict)
    offsets: dict[int, int] = field(default_factory=dict)
    target_reading: Reading = AS_GIVEN
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def assign_role(self, role: str, position: int, remedy: str = "") -> None:
        self.roles[role] = position
        self.set_aside[position] = Reason(ROLES[role], f"the {role} column{remedy}")

    def set_aside_notes(self, but: Collection[int] = ()) -> list[str]:
        by_reason: dict[str, list[object]] = {}
        for position in sorted(self.set_aside.keys() - set(but)):
            by_reason.setdefault(self.set_aside[position].text, []).append(self.names[position])
        return [f"Set aside {listed(names)}: {why}." for why, names in by_reason.items()]
