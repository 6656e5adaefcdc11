"""Train XGBoost on any of the columns of a data set that is binned once."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from featsieve.arrays import Floats, Ints, starts_of
from featsieve.data.dataset import Dataset
from featsieve.data.survival import RiskSets
from featsieve.errors import InputError
from featsieve.models.boosting.bins import Bins
from featsieve.models.boosting.settings import objectives_for
from featsieve.runtime.device import wants_gpu
from featsieve.runtime.parallel import library_threads

if TYPE_CHECKING:
    from xgboost import Booster, QuantileDMatrix

# Names that XGBoost's scikit-learn wrapper takes and its core does not.
WRAPPER_ONLY = ("n_estimators", "importance_type", "enable_categorical")
# With less to do than this, a thread costs more in waiting than it saves.
ENTRIES_PER_THREAD = 200_000


@dataclass(frozen=True)
class Trainer:
    """A data set binned once, on any of whose columns XGBoost can be trained."""

    bins: Bins
    codes: sparse.csc_array
    labels: Floats
    weights: Floats
    n_classes: int
    centre: float
    scale: float
    settings: Mapping[str, Any]
    seed: int
    risk_sets: RiskSets | None = None  # for survival, whose outputs are log hazards

    @classmethod
    def of(
        cls, data: Dataset, settings: Mapping[str, Any], seed: int, *, balanced: bool = True
    ) -> Trainer:
        """`settings` holds XGBoost's parameters, with `n_estimators` and `max_bin`."""
        centre, scale = 0.0, 1.0
        if data.task == "regression":
            centre = float(np.median(data.y))
            scale = float(np.abs(data.y - centre).mean()) or 1.0
        weights = data.balanced_weights() if balanced else data.weights / data.weights.mean()
        bins = Bins.fit(data.table, weights, settings["max_bin"])
        codes, labels = bins.codes(data.table), (data.y - centre) / scale
        sets = None if data.survival is None else RiskSets.of(data.survival, weights)
        return cls(
            bins, codes, labels, weights, data.n_classes, centre, scale, settings, seed, sets
        )

    def parameters(self, n_entries: int) -> dict[str, Any]:
        """Everything that XGBoost is told, for a matrix of this many entries."""
        defaults = {
            "objective": objectives_for(self.n_classes)[0],
            "num_class": self.n_classes if self.n_classes > 2 else 0,
            "seed": self.seed,
            "nthread": threads_for(n_entries),
            "device": "cuda" if wants_gpu() else "cpu",
        }
        given = {name: value for name, value in self.settings.items() if name not in WRAPPER_ONLY}
        # XGBoost must keep every bin that it is given, the one for missing values too.
        return defaults | given | {"max_bin": self.settings["max_bin"] + 2}

    def train(self, columns: Ints, squared_gradients: list[Floats] | None = None) -> Booster:
        """`squared_gradients`, if given, gets their sum per output after each round."""
        xgboost, codes = import_xgboost(), by_rows(self.codes[:, columns])
        parameters = self.parameters(codes.nnz)
        try:
            matrix = self._matrix(codes, columns, parameters)
            booster = xgboost.Booster(parameters, [matrix])
            for iteration in range(self.settings["n_estimators"]):
                booster.update(matrix, iteration, self._cox_derivatives if self.risk_sets else None)
                if squared_gradients is not None:
                    squared_gradients.append(self._squared_gradients(booster.predict(matrix)))
        except xgboost.core.XGBoostError as error:
            cause = str(error).partition("\n")[0].rstrip(". ")
            raise InputError(f"XGBoost refused to train: {cause}. Check its parameters.") from error
        if wants_gpu():
            booster.set_param("device", "cpu")  # where the rows to predict are
        return booster  # type: ignore[no-any-return]

    def _cox_derivatives(self, log_hazards: Floats, _: object = None) -> tuple[Floats, Floats]:
        """XGBoost's own Cox objective leaves weights out of the risk sets."""
        assert self.risk_sets is not None
        expected = self.risk_sets.likelihood(log_hazards.ravel().astype(np.float64)).expected
        return expected - self.risk_sets.event_weights, expected

    def _squared_gradients(self, predicted: Floats) -> Floats:
        if self.risk_sets:
            return np.array([np.sum(self._cox_derivatives(predicted)[0] ** 2)])
        labels = self.labels[:, None]
        targets = labels == np.arange(self.n_classes) if self.n_classes > 2 else labels
        gradients = predicted.reshape(targets.shape) - targets
        if self.settings.get("objective") == "reg:absoluteerror":
            gradients = np.sign(gradients)
        elif self.settings.get("objective") == "reg:pseudohubererror":
            gradients /= np.hypot(1, gradients / float(self.settings.get("huber_slope", 1)))
        elif self.n_classes == 2:
            gradients *= np.where(labels, float(self.settings.get("scale_pos_weight", 1)), 1)
        return np.asarray(self.weights**2 @ gradients**2)

    def _matrix(
        self, codes: sparse.csr_matrix, columns: Ints, parameters: Mapping[str, Any]
    ) -> QuantileDMatrix:
        from xgboost import QuantileDMatrix

        nominal = self.bins.nominal[columns]
        options = {
            "feature_types": np.where(nominal, "c", "q").tolist() if nominal.any() else None,
            "enable_categorical": True,
            "max_bin": parameters["max_bin"],
            "nthread": parameters["nthread"],
        }
        # Learning the cuts from one entry per bin spares XGBoost a sketch of all the rows.
        cuts = QuantileDMatrix(_each_code_once(self.bins.highest_codes[columns]), **options)
        matrix = QuantileDMatrix(codes, ref=cuts, **options)
        # Given to the constructor, these would be copied on all cores, whatever `nthread` says.
        matrix.set_info(label=self.labels, weight=self.weights)
        return matrix


def import_xgboost() -> Any:
    try:
        import xgboost
    except ValueError as error:  # its own XGBoostError, when the compiled library does not load
        raise InputError(
            "XGBoost could not load its compiled library, which needs OpenMP. On macOS, run "
            "`brew install libomp`; elsewhere, reinstall XGBoost."
        ) from error
    return xgboost


def require_gpu_build() -> None:
    """A CPU build would take the device and train on the CPU all the same."""
    if not import_xgboost().build_info()["USE_CUDA"]:
        raise InputError(
            "This build of XGBoost cannot use a GPU. Replace it with `pip uninstall xgboost-cpu "
            "xgboost && pip install xgboost`, or leave out --device."
        )


def threads_for(n_entries: int) -> int:
    return min(library_threads(), 1 + n_entries // ENTRIES_PER_THREAD)


def by_rows(codes: sparse.csc_array) -> sparse.csr_matrix:
    return sparse.csr_matrix(codes.tocsr(), dtype=np.float32)


def _each_code_once(highest: Ints) -> sparse.csr_matrix:
    starts = starts_of(highest + 1)
    codes = np.arange(starts[-1]) - np.repeat(starts[:-1], highest + 1)
    return by_rows(sparse.csc_array((codes, codes, starts)))
