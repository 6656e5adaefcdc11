"""Check a user's XGBoost parameters. XGBoost itself only warns of one that it does not use."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from featsieve.data.dataset import Dataset
from featsieve.errors import InputError, listed
from featsieve.runtime.packing import plain

ALIASES = {
    "eta": "learning_rate",
    "min_split_loss": "gamma",
    "lambda": "reg_lambda",
    "alpha": "reg_alpha",
    "num_boost_round": "n_estimators",
    "random_state": "seed",
    "n_jobs": "nthread",
}
COLUMN_SAMPLING = ("colsample_bytree", "colsample_bylevel", "colsample_bynode")
PASSED_ON = {
    *ALIASES.values(),
    *COLUMN_SAMPLING,
    *("max_depth", "max_leaves", "max_bin", "grow_policy", "min_child_weight", "max_delta_step"),
    *("subsample", "sampling_method", "num_parallel_tree", "scale_pos_weight", "base_score"),
    *("max_cat_to_onehot", "max_cat_threshold", "max_cached_hist_node", "huber_slope", "verbosity"),
}
WHOLE_NUMBERS = {"n_estimators": range(1, 1_000_001), "max_bin": range(2, 65_001)}
CHOICES: dict[str, Sequence[object]] = {
    "importance_type": ["total_gain", "gain", "weight", "cover", "total_cover"],
    "booster": ["gbtree"],
    "tree_method": ["hist", "auto"],
    "enable_categorical": [True],
}
REFUSED = {
    "eval_metric": "Rounds are scored by the selector's `metric`",
    "early_stopping_rounds": "No rows are set apart for it; lower n_estimators instead",
    "missing": "Missing values are NaN or empty cells",
    "num_class": "It is taken from the target",
} | dict.fromkeys(
    ("monotone_constraints", "interaction_constraints", "feature_weights", "feature_types"),
    "It refers to columns, which change every round",
)


def objectives_for(n_classes: int) -> list[str]:
    """The first is the default."""
    if n_classes:
        return ["binary:logistic" if n_classes == 2 else "multi:softprob"]
    return ["reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror"]


def samples_columns(settings: Mapping[str, Any]) -> bool:
    return any(float(settings.get(name, 1)) < 1 for name in COLUMN_SAMPLING)


def checked_settings(given: Any, data: Dataset) -> dict[str, Any]:
    """`given` under one name per parameter. None stands for the default, as in XGBoost."""
    if not isinstance(given, Mapping):
        raise InputError(f"xgb_params cannot be {given!r}. Give a dict, such as {{'gamma': 1}}.")
    settings: dict[str, Any] = {}
    for alias, value in plain(given).items():
        if value is None:
            continue
        name = ALIASES.get(alias, alias)
        _check(name, value, data)
        if settings.setdefault(name, value) != value:
            raise InputError(f"xgb_params sets {name} twice, under two names. Set it once.")
    return settings


def _check(name: str, value: Any, data: Dataset) -> None:
    choices = CHOICES | {"objective": objectives_for(data.n_classes)}
    if name == "objective" and data.survival is not None:
        raise InputError("For survival, XGBoost's objective is always Cox's. Leave it out.")
    if name in REFUSED:
        raise InputError(f"XGBoost's {name} cannot be set. {REFUSED[name]}. Leave it out.")
    if name not in PASSED_ON | choices.keys():
        known = sorted({*PASSED_ON, *choices, *ALIASES})
        raise InputError(
            f"{name!r} is not an XGBoost parameter that can be set. "
            f"Use one of {listed(get_close_matches(name, known) or known, 40)}."
        )
    if name in choices and value not in choices[name]:
        raise InputError(f"XGBoost's {name} cannot be {value!r} here. Use {listed(choices[name])}.")
    allowed = WHOLE_NUMBERS.get(name)
    if allowed and not (isinstance(value, int) and value in allowed):
        raise InputError(
            f"{name} cannot be {value!r}. Give a whole number from {allowed[0]} to {allowed[-1]:,}."
        )
    if name == "scale_pos_weight" and data.n_classes != 2:
        raise InputError("XGBoost's scale_pos_weight is for two classes. Leave it out.")
