"""The linear model of a survival target, under its own name."""

from typing import Self

from featsieve.data.dataset import Dataset
from featsieve.errors import InputError
from featsieve.models.logistic import Logistic


class Cox(Logistic, frozen=True, tag="cox"):
    """Cox's proportional hazards model. It predicts log hazard ratios."""

    @classmethod
    def fit(cls, data: Dataset, seed: int) -> Self:
        if data.survival is None:
            raise InputError(
                "The Cox model is for survival. Add --duration, or use --model logistic."
            )
        return super().fit(data, seed)
