"""The content of selection.json, and reading and writing it. Loading never runs code."""

from __future__ import annotations

import hashlib
import json
import warnings
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from featsieve.arrays import Floats
from featsieve.data.kinds import IDENTIFIER
from featsieve.data.raw import as_container, as_text
from featsieve.errors import InputError
from featsieve.io.writers.atomic import write_text
from featsieve.models.predictor import Predictor
from featsieve.models.user_model import UserPredictor, name_of
from featsieve.results.migration import with_reason_codes
from featsieve.results.selection import Selection
from featsieve.runtime.packing import pack, plain, unpack

FORMAT = "featsieve-selection"
# Version 2 added fields to columns. Their defaults read a column as version 1 did.
FORMAT_VERSION = 2
LARGEST_FILE = 1 << 30
NOT_IN_THE_FILE = (
    "The model ({}) is not in the saved selection, which never holds a pickle. Save `model_` "
    "yourself, or fit it again, and give it the columns from `transform` or `featsieve apply`."
)


class Origin(msgspec.Struct, frozen=True):
    """How the training file was read, and its columns that go along with the features."""

    layout: dict[str, Any]
    target: str
    identifiers: list[str]
    duration: str | None = None

    @property
    def outcome(self) -> list[str]:
        return [self.target, *filter(None, [self.duration])]


class Saved(msgspec.Struct, frozen=True):
    selector: str
    parameters: dict[str, Any]
    selection: Selection
    predictor: Predictor | None = None
    fold_shares: Floats | None = None
    origin: Origin | None = None
    unsaved_model: str | None = None  # the name of the user's own, which a file never holds

    @classmethod
    def of(cls, selector: Any, selection: Selection) -> Saved:
        parameters = {field.name: getattr(selector, field.name) for field in fields(selector)}
        parameters |= selector.get_params(deep=False)
        # Where a fit ran is no part of its result, and a file must not send data anywhere.
        del parameters["client"], parameters["device"]
        return cls(type(selector).__name__, parameters, selection)

    @property
    def identifiers(self) -> list[str]:
        """The columns that say which row is which."""
        if self.origin:
            return self.origin.identifiers
        inputs = self.selection.inputs
        return as_text(inputs.names[inputs.kinds == IDENTIFIER])

    def at_horizon(self, horizon: Any) -> Saved:
        """With survival predicted at these times, if any are given."""
        if horizon is None or self.predictor is None:
            return self
        return msgspec.structs.replace(self, predictor=self.predictor.at_horizon(horizon))

    def predict(self, X: Any) -> tuple[np.ndarray, Floats]:
        """Predictions, and probabilities for the predictor's `sorted_classes` or horizons."""
        predictor = self._model()
        return predictor.predict(self.selection.input_for(predictor, X))

    def predictions(self, X: Any) -> pd.DataFrame:
        """The same, as the columns that `featsieve predict` writes."""
        predictor = self._model()
        kept = self.selection.input_for(predictor, X)
        return predictor.frame(predictor.apply(kept, np.arange(as_container(X).shape[0])))

    def _model(self) -> Predictor:
        if self.unsaved_model:
            raise InputError(NOT_IN_THE_FILE.format(self.unsaved_model))
        if self.predictor is None:
            raise InputError(
                "This selection has no model. Make it with `featsieve select`, or save the "
                "`selector` of an `evaluate` result."
            )
        return self.predictor


def write_saved(saved: Saved, path: str | PathLike[str]) -> None:
    saved = msgspec.structs.replace(saved, parameters=plain(saved.parameters))
    if isinstance(saved.predictor, UserPredictor):
        name = name_of(saved.predictor.estimator)
        warnings.warn(NOT_IN_THE_FILE.format(name), UserWarning, stacklevel=3)
        saved = msgspec.structs.replace(saved, predictor=None, unsaved_model=name)
    selection = saved.selection
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "selected": plain(selection.output_names),
        "required": plain(selection.inputs.names[selection.required]),
        **msgspec.json.decode(msgspec.json.encode(saved, enc_hook=pack)),
    }
    write_text(json.dumps(content | {"sha256": _digest(content)}, ensure_ascii=False), path)


def read_saved(path: str | PathLike[str]) -> Saved:
    path = Path(path)
    path = path / "selection.json" if path.is_dir() else path
    remedy = "Give the selection.json that `featsieve select` or `save` wrote"
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is over 1 GB, too large to be a selection. {remedy}.")
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {remedy}.") from None
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError):
        raise InputError(f"{path} is not JSON, or is cut short. {remedy}.") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{path} is not a featsieve selection. {remedy}.")
    version = content.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, from a newer featsieve; this one reads up to "
            f"version {FORMAT_VERSION}. Upgrade featsieve."
        )
    try:
        if content.pop("sha256", None) != _digest(content):
            raise msgspec.ValidationError("its checksum does not match")
        saved = msgspec.convert(content, Saved, dec_hook=unpack, str_keys=True)
        return msgspec.structs.replace(saved, selection=with_reason_codes(saved.selection))
    except msgspec.ValidationError as error:
        raise InputError(
            f"{path} is damaged or was edited: {error}. {remedy}, unchanged."
        ) from None


def _digest(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
