"""Pass a new file through a saved selection, a batch of rows at a time."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pandas as pd

from featsieve.core.drift import DriftWatch
from featsieve.data import kinds
from featsieve.data.cells import level_name
from featsieve.errors import DriftWarning, InputError, counted, current_wording, listed
from featsieve.io.layout import Layout, Seen
from featsieve.io.source import Source
from featsieve.io.streaming import read_like
from featsieve.io.writers.atomic import stores_types, write_batches
from featsieve.report.wording import decision_rule
from featsieve.results.saved import Saved
from featsieve.results.selection import Selection
from featsieve.workflows.reduced import reduced_frame


class WrittenTable(NamedTuple):
    """What `apply_file` or `predict_file` wrote.

    Attributes
    ----------
    path : Path
        The output file.
    n_rows : int
        Its number of rows.
    notes : list of str
        The guesses that were made in reading the new rows.
    warnings : list of str
        How they are unlike the training data.
    """

    path: Path
    n_rows: int
    notes: list[str]
    warnings: list[str]

    def __str__(self) -> str:
        return f"{counted(self.n_rows, 'row')} in {self.path}."


@dataclass(frozen=True)
class NewRows:
    saved: Saved
    data: str
    given: Layout
    out: Path
    strict: bool
    identifiers: Sequence[str]

    def write_reduced(self) -> WrittenTable:
        return self._write(lambda source: reduced_frame(self.saved, source, self._carried))

    def write_predictions(self) -> WrittenTable:
        written = self._write(self._predictions)
        predictor = self.saved.predictor
        if predictor and predictor.calibration and len(predictor.sorted_classes) == 2:
            positive = level_name(np.asarray(predictor.classes)[1])
            written.notes.insert(0, f"{decision_rule(positive, predictor.calibration.threshold)}.")
        return written

    @property
    def _carried(self) -> list[str]:
        return list(dict.fromkeys([*self.identifiers, *self.saved.identifiers]))

    def _write(self, make: Callable[[Source], pd.DataFrame]) -> WrittenTable:
        lengths, notes, findings = [], list[str](), list[str]()

        def frames() -> Iterator[pd.DataFrame]:
            for source in self._watched_batches(notes, findings):
                frame = make(source)
                lengths.append(len(frame))
                yield source.with_types(frame) if stores_types(self.out) else frame

        write_batches(frames(), self.out)
        notes, findings = (list(map(current_wording(), own)) for own in (notes, findings))
        if findings:
            warnings.warn(" ".join(findings), DriftWarning, stacklevel=5)
        return WrittenTable(self.out, sum(lengths), notes, findings)

    def _watched_batches(self, notes: list[str], findings: list[str]) -> Iterator[Source]:
        """The batches, and then the verdict on them, while the output can still be withheld."""
        selection, origin = self.saved.selection, self.saved.origin
        inputs = selection.inputs
        # A selection that was fitted on an array finds its columns by position.
        required = inputs.names[selection.required] if inputs.named else inputs.names
        watch, latest = DriftWatch(selection), []
        for source in read_like(
            self.data,
            _saved_layout(self.saved),
            self.given,
            required=[str(name) for name in required],
            optional=[*self._carried, *(origin.outcome if origin else [])],
        ):
            if absent := [name for name in self.identifiers if name not in source.raw.names]:
                raise InputError(f"{self.data} has no column {listed(absent)}. Correct --id.")
            watch.see(source.frame)
            latest = source.notes
            yield source
        notes += dict.fromkeys(latest)
        findings += watch.findings()
        if findings and self.strict:
            raise InputError(
                "The rows are unlike the training data, so nothing was written. "
                f"{' '.join(findings)} Correct them, or leave out --strict."
            )

    def _predictions(self, source: Source) -> pd.DataFrame:
        results = self.saved.predictions(source.frame)
        carried = source.original([name for name in self._carried if name in source.raw.names])
        carried = carried.rename(columns={name: f"{name} (given)" for name in results.columns})
        return pd.concat([carried, results], axis=1)


def _saved_layout(saved: Saved) -> Layout:
    if saved.origin is None:
        return Layout(seen=_seen_in_python(saved.selection))
    try:
        return msgspec.convert(saved.origin.layout, Layout)
    except msgspec.ValidationError as error:
        raise InputError(f"The selection's layout is damaged: {error}. Select again.") from None


def _seen_in_python(selection: Selection) -> Seen:
    """A selection that was fitted on a frame or an array knows no file, but knows its kinds."""
    inputs = selection.inputs
    kind_of = dict(zip(map(str, inputs.names), inputs.kinds, strict=True))
    numbers = (kinds.NUMERIC, kinds.COUNT, kinds.DATETIME)
    return Seen(
        text={name: () for name, kind in kind_of.items() if kind not in numbers},
        dates=tuple(name for name, kind in kind_of.items() if kind == kinds.DATETIME),
        words={str(inputs.names[c.position]): c.reading.missing_words for c in selection.columns},
        width=None if inputs.named else len(kind_of),
    )
